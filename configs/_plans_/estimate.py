# Sound and spoilt runs, to hold the estimate of accuracy against; see
# docs/estimate.md.
_six = ['cabinet', 'chair', 'lamp', 'monitor', 'sofa', 'table']
_sound = {
    'kitti': dict(source='kitti/near', target='kitti/far'),
    'ycb': dict(source='ycb/cad', target='ycb/scans'),
    'parts': dict(source='machine-parts/cad', target='machine-parts/scans'),
} | {
    f'{source}→{target}': dict(source=f'objects/{source}',
                               target=f'objects/{target}', classes=_six)
    for source, target in [('modelnet', 'scan'), ('modelnet', 'shapenet'),
                           ('scan', 'modelnet')]
} | {
    f'{source}→{target}': dict(source=f'bodies/{source}',
                               target=f'bodies/{target}')
    for source, target in [('faust', 'adobe'), ('adobe', 'mit'),
                           ('mit', 'scape'), ('scape', 'faust')]
}
_sized = dict(keep_size=True, source_unit='m')
_spoilt = [
    ('kitti', 'wrong axis', dict(source_up='z', target_up='y')),
    ('kitti', 'wrong unit', dict(_sized, target_unit='ft')),
    ('kitti', 'unprepared', dict(thin=False, keep_size=False)),
    ('kitti', '4 epochs', dict(epochs=4)),
    ('ycb', 'wrong unit', dict(_sized, target_unit='in')),
    ('ycb', 'unprepared', dict(scan=False, bleed=False, keep_size=False)),
    ('ycb', '10 epochs', dict(epochs=10)),
    ('parts', 'wrong axis', dict(target_up='x', pose='upright', plane=False)),
    ('parts', 'wrong unit', dict(_sized, source_unit='cm', target_unit='m')),
    ('parts', 'unprepared', dict(scan=False, plane=False, keep_size=False)),
    ('parts', '4 epochs', dict(epochs=4)),
    ('parts', '20 epochs', dict(epochs=20)),
    ('modelnet→scan', 'wrong axis', dict(source_up='z', target_up='y')),
    ('modelnet→scan', '4 epochs', dict(epochs=4)),
    ('modelnet→scan', '30 epochs', dict(epochs=30)),
    ('modelnet→shapenet', 'wrong axis', dict(source_up='z', target_up='-z')),
    ('modelnet→shapenet', '10 epochs', dict(epochs=10)),
    ('scan→modelnet', 'wrong axis', dict(source_up='x', target_up='z')),
    ('scan→modelnet', '2 epochs', dict(epochs=2)),
    ('scan→modelnet', '20 epochs', dict(epochs=20)),
    ('faust→adobe', 'wrong axis', dict(source_up='z', target_up='y')),
    ('mit→scape', '6 epochs', dict(epochs=6)),
]
pairs = _sound | {
    f'{pair}, {fault}': _sound[pair] | dict(epochs=20) | options
    for pair, fault, options in _spoilt
}
rows = {'das-plus': dict()}
del _six, _sound, _sized, _spoilt
