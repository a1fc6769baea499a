# How many points MLSP fits a normal to.
_base_ = ['./pointda.py']

rows = {
    f'k = {value}': dict(
        method='mlsp',
        options={'model.objectives.normal.k': value})
    for value in (5, 10, 15, 20, 25, 30)
}
rows['_delete_'] = True
