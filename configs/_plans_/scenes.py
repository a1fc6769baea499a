# The scene pairs of our development data, with no option but the class map;
# see docs/results.md.
_pairs = dict(
    airborne=[('france', 'netherlands'), ('netherlands', 'france')],
    streets=[('semantickitti', 'pandar64'), ('pandar64', 'semantickitti'),
             ('semantickitti', 'pandargt')])
pairs = {
    f'{source}→{target}': dict(
        source=f'{kind}/{source}',
        target=f'{kind}/{target}',
        class_map=f'{kind}.yaml')
    for kind, both in _pairs.items() for source, target in both
}
rows = {'source-only': dict(), 'das-plus': dict(), 'oracle': dict()}
del _pairs
