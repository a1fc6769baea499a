# The size at which a pair of scenes takes minutes on two CPU cores: 1,400
# updates on four crops of 3,072 cells.
epochs = 56
batch_size = 4
lr = 1e-2
val_interval = 1000
max_circles = 3
by_type = dict(
    SafeCheckpointHook=dict(interval=8),
    SceneDataset=dict(num_points=3072),
    DomainPairDataset=dict(num_points=3072),
    StreamSampler=dict(clouds_per_epoch=100),
    VoxelUNet=dict(channels=[32, 32, 48, 64, 64]),
    LabelObjective=dict(even=0.5))
