_base_ = [
    './das.py', '../_base_/datasets/pointda.py',
    '../_base_/default_runtime.py'
]
model = dict(head=dict(num_classes=10))
