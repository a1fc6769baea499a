_base_ = [
    './os-das.py', '../_base_/datasets/pointda.py',
    '../_base_/default_runtime.py'
]
class_names = _base_.known_classes
open_set = True
model = dict(head=dict(num_classes=6))
_data = dict(classes=class_names, open_set=True)
train_dataloader = dict(dataset=_data)
val_dataloader = dict(dataset=dict(_data, only=class_names))
test_dataloader = dict(dataset=_data)
del _data
