# Each of DAPS's label-free losses, with and without sampling.
_base_ = ['./pointda.py']

rows = {
    f'{losses}, {"with" if sampling else "no"} sampling': dict(
        method='daps',
        options={
            'stages.phase1.sampling': sampling,
            'stages.phase1.objectives.rec': 0 if losses == 'g2l' else 0.5,
            'stages.phase1.objectives.g2l': 0 if losses == 'rec' else 0.5,
        })
    for sampling in (False, True) for losses in ('rec', 'g2l', 'both')
}
rows['_delete_'] = True
