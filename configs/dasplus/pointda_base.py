# Not yet run by us.
_base_ = [
    './das-plus.py', '../_base_/datasets/pointda.py',
    '../_base_/default_runtime.py'
]
model = dict(head=dict(num_classes=10))
train_dataloader = dict(sampler=dict(even=True))
optim_wrapper = dict(optimizer=dict(lr=_base_.method.lr))
