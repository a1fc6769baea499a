_base_ = [
    './mlsp.py', '../_base_/datasets/pointda.py',
    '../_base_/default_runtime.py'
]
model = dict(head=dict(num_classes=10))
train_dataloader = dict(batch_size=_base_.method.batch_size)
auto_scale_lr = dict(base_batch_size=_base_.method.batch_size)
