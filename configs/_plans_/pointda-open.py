_base_ = ['./_methods.py']

pairs = {
    'M→S': dict(config='osdas/pointda_m2s.py'),
    'M→S*': dict(config='osdas/pointda_m2sc.py'),
    'S→M': dict(config='osdas/pointda_s2m.py'),
    'S→S*': dict(config='osdas/pointda_s2sc.py'),
    'S*→M': dict(config='osdas/pointda_sc2m.py'),
    'S*→S': dict(config='osdas/pointda_sc2s.py'),
}
rows = {method: dict() for method in _base_.open_set}
seeds = [0, 1, 2]
# Accuracy for each pair, then the mean, as Wang (2023) and Liang et al.
# (2022) report it.
published = {
    'os-baseline': [30.8, 42.6, 42.5, 48.0, 42.3, 30.5, 39.5],
    'osbp': [42.0, 47.1, 44.5, 49.2, 35.3, 36.7, 42.6],
    'os-daps': [64.3, 48.2, 56.0, 56.5, 51.9, 70.6, 57.9],
    'os-das': [70.2, 49.7, 63.3, 58.2, 54.2, 80.5, 62.7],
}
published['os-das-literal'] = published['os-das']
