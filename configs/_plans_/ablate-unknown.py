# The weight of OS-DAPS's all-unknown loss.
_base_ = ['./pointda-open.py']

rows = {
    f'weight = {value}': dict(
        method='os-daps',
        options={'stages.phase1.objectives.unknown': value})
    for value in (0.1, 0.2, 0.3, 0.4, 0.5, 1.0)
}
rows['_delete_'] = True
