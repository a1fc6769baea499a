# Replaces these keys of a classifier, for data that label points.
model = dict(
    type='PartSegmentor',
    head=dict(type='PointHead', channels=[256, 256, 128]))
