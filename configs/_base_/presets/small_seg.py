# The small preset for parts: more points, in fewer clouds.
_base_ = ['./small.py']

batch_size = 8
by_type = dict(
    DomainDataset=dict(num_points=256),
    DomainPairDataset=dict(num_points=256),
    StreamSampler=dict(clouds_per_epoch=80))
