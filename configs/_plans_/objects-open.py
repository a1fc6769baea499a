# The object pairs, with three of their six classes unknown.
_base_ = ['./objects.py']

pairs = {
    name: dict(known=['cabinet', 'chair', 'lamp'])
    for name in _base_.pairs
}
rows = {method: dict() for method in _base_.open_set}
rows['os-das-plus']['seeds'] = [0, 1, 2]
rows['os-das']['seeds'] = [0, 1]
rows['_delete_'] = True
