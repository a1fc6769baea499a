_base_ = [
    './mlsp_seg.py', '../_base_/datasets/pointsegda.py',
    '../_base_/default_runtime.py'
]
model = dict(head=dict(num_classes=8))
auto_scale_lr = dict(base_batch_size=_base_.method.batch_size)
