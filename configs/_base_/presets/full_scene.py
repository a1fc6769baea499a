# For a GPU and large data sets. Not yet run by us.
batch_size = 8
lr = 5e-3
val_interval = 1000
by_type = dict(
    SceneDataset=dict(num_points=16384),
    DomainPairDataset=dict(num_points=16384),
    StreamSampler=dict(clouds_per_epoch=2000),
    VoxelUNet=dict(channels=[64, 64, 96, 128, 192, 256], adapter_channels=32),
    LabelObjective=dict(even=0.5))
