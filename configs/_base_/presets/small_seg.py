# The small preset for parts: more points, in fewer clouds.
_base_ = ['./small.py']

batch_size = 8
# At the published rate and dropout, 1,200 updates leave the head underfit.
lr = 4e-3
by_type = dict(
    DomainDataset=dict(num_points=256),
    DomainPairDataset=dict(num_points=256),
    StreamSampler=dict(clouds_per_epoch=80),
    PointHead=dict(dropouts=[0.1, 0.1, 0]),
    LabelObjective=dict(even=True),
    SoftEntropySelector=dict(confidence=0.95))
