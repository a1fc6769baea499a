_base_ = [
    './das.py', '../_base_/datasets/graspnet.py',
    '../_base_/default_runtime.py'
]
model = dict(head=dict(num_classes=10))
