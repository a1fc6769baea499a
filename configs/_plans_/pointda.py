_base_ = ['./_methods.py']

pairs = {
    'M→S': dict(config='das/pointda_m2s.py'),
    'M→S*': dict(config='das/pointda_m2sc.py'),
    'S→M': dict(config='das/pointda_s2m.py'),
    'S→S*': dict(config='das/pointda_s2sc.py'),
    'S*→M': dict(config='das/pointda_sc2m.py'),
    'S*→S': dict(config='das/pointda_sc2s.py'),
}
rows = {method: dict() for method in _base_.closed_set}
seeds = [0, 1, 2]
# Accuracy for each pair, then the mean, as Wang (2023) and Liang et al.
# (2022) report it.
published = {
    'oracle': [93.9, 78.4, 96.2, 78.4, 96.2, 93.9, 89.5],
    'source-only': [83.3, 43.8, 75.5, 42.5, 63.8, 64.2, 62.2],
    'spl': [85.4, 56.9, 76.5, 53.5, 76.9, 73.6, 70.5],
    'dann': [74.8, 42.1, 57.5, 50.9, 43.7, 71.6, 56.8],
    'pointdan': [83.9, 44.8, 63.3, 45.7, 43.6, 56.4, 56.3],
    'rs': [79.9, 46.7, 75.2, 51.4, 71.8, 71.2, 66.0],
    'defrec': [81.7, 51.8, 78.6, 54.5, 73.7, 71.1, 68.6],
    'gast': [84.8, 59.8, 80.8, 56.7, 81.1, 74.9, 73.0],
    'glrv': [85.4, 60.4, 78.8, 57.7, 77.8, 76.2, 72.7],
    'gai': [86.2, 58.6, 81.4, 56.9, 81.5, 74.4, 73.2],
    'mlsp': [85.7, 59.4, 82.3, 57.3, 82.2, 76.4, 73.8],
    'daps': [84.6, 59.2, 77.1, 56.0, 73.1, 76.2, 70.8],
    'daps-spl': [86.9, 59.7, 78.7, 55.5, 82.0, 80.5, 73.9],
    'dacs': [85.5, 57.2, 76.6, 54.6, 80.0, 77.9, 71.9],
    'das': [87.2, 60.5, 82.4, 58.1, 84.8, 82.3, 75.9],
}
