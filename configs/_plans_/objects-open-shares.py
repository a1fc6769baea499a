# Targets of which 0%, 13% and 77% are unknown; `objects-open` has half.
# tools/stress_domains.py writes the domains.
pairs = {
    f'modelnet→{target}': dict(
        source='modelnet',
        target=target,
        source_up='z',
        target_up='z',
        classes=['cabinet', 'chair', 'lamp', 'monitor', 'sofa', 'table'],
        known=['cabinet', 'chair', 'lamp'])
    for target in ('scan-closed', 'scan-few-unknown', 'scan-many-unknown')
}
rows = {'os-das-plus': dict()}
