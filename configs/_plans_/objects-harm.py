# Where adaptation might do harm: the object pairs that `objects` lacks, and
# awkward targets. tools/stress_domains.py writes the domains.
pairs = {
    f'{source}→{target}': dict(
        source=source,
        target=target,
        source_up='z',
        target_up='z',
        classes=['cabinet', 'chair', 'lamp', 'monitor', 'sofa', 'table'])
    for source, target in [
        ('shapenet', 'scan'), ('shapenet', 'modelnet'), ('scan', 'shapenet'),
        ('modelnet', 'scan-skewed'), ('modelnet', 'scan-missing'),
        ('modelnet', 'scan-100'), ('scan', 'scan')
    ]
}
rows = {'source-only': dict(), 'das-plus': dict()}
