# MLSP's first stage, masking the target or both domains.
_base_ = ['./pointda.py']

rows = {
    ' and '.join(streams): dict(
        method='mlsp',
        options={'stages.phase2': None} | {
            f'model.objectives.{name}.streams': streams
            for name in ('position', 'normal', 'cardinality')
        })
    for streams in (['target'], ['source', 'target'])
}
rows['_delete_'] = True
