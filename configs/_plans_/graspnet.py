_base_ = ['./_methods.py']

pairs = {
    'Syn→Kin': dict(config='das/graspnet_syn2kin.py'),
    'Syn→RS': dict(config='das/graspnet_syn2rs.py'),
    'Kin→RS': dict(config='das/graspnet_kin2rs.py'),
    'RS→Kin': dict(config='das/graspnet_rs2kin.py'),
}
rows = {method: dict() for method in _base_.closed_set}
seeds = [0, 1, 2]
# Accuracy for each pair, then the mean, as Wang (2023) and Liang et al.
# (2022) report it.
published = {
    'oracle': [97.2, 95.6, 95.6, 97.2, 96.4],
    'source-only': [61.3, 54.4, 53.4, 68.5, 59.4],
    'spl': [80.3, 66.3, 65.5, 73.0, 71.3],
    'dann': [78.6, 70.3, 46.1, 67.9, 65.7],
    'pointdan': [77.0, 72.5, 65.9, 82.3, 74.4],
    'rs': [67.3, 58.6, 55.7, 69.6, 62.8],
    'defrec': [80.7, 70.5, 65.1, 77.7, 73.5],
    'gast': [81.3, 72.3, 61.3, 80.1, 73.8],
    'gai': [94.6, 80.5, 76.8, 85.9, 84.4],
    'daps-spl': [97.0, 79.6, 79.1, 95.7, 87.8],
    'dacs': [86.3, 70.5, 71.5, 80.0, 77.1],
    'das': [97.2, 84.4, 79.9, 97.0, 89.6],
}
