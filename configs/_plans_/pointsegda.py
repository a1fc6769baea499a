_base_ = ['./_methods.py']

pairs = {
    f'{source}→{target}': dict(config=f'mlsp/pointsegda_{source}2{target}.py')
    for source in ('faust', 'mit', 'adobe', 'scape')
    for target in ('faust', 'mit', 'adobe', 'scape') if source != target
}
rows = {method: dict() for method in _base_.parts}
seeds = [0, 1, 2]
