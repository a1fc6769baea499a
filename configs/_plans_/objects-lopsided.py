# Targets on which self-training can do harm, with no option but the classes.
# tools/stress_domains.py writes the domains.
pairs = {
    f'modelnet→scan-{target}': dict(
        source='modelnet',
        target=f'scan-{target}',
        classes=['cabinet', 'chair', 'lamp', 'monitor', 'sofa', 'table'])
    for target in ('one', 'two', '10-to-1', '100-to-1', '30')
}
rows = {'das-plus': dict()}
