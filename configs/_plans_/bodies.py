# The body pairs of our development data; see docs/results.md.
_base_ = ['./_methods.py']

pairs = {
    f'{source}→{target}': dict(
        source=f'bodies/{source}',
        target=f'bodies/{target}',
        source_up='z',
        target_up='z')
    for source, target in [('faust', 'adobe'), ('adobe', 'mit'),
                           ('mit', 'scape'), ('scape', 'faust')]
}
_thrice = ('source-only', 'oracle', 'das-plus')
rows = {
    method: dict(seeds=[0, 1, 2] if method in _thrice else [0])
    for method in _base_.parts
}
del _thrice
