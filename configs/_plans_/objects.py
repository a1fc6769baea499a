# The object pairs of our development data; see docs/results.md.
_base_ = ['./_methods.py']

pairs = {
    f'{source}→{target}': dict(
        source=f'objects/{source}',
        target=f'objects/{target}',
        source_up='z',
        target_up='z',
        classes=['cabinet', 'chair', 'lamp', 'monitor', 'sofa', 'table'])
    for source, target in [('modelnet', 'scan'), ('modelnet', 'shapenet'),
                           ('scan', 'modelnet')]
}
_thrice = ('source-only', 'oracle', 'das', 'das-plus')
rows = {
    method: dict(seeds=[0, 1, 2] if method in _thrice else [0])
    for method in _base_.closed_set
}
del _thrice
