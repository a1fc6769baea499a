# The size at which a DAS run takes minutes on two CPU cores. Every
# published method gets the same 2,400 updates.
_base_ = ['./safeguards.py']

epochs = 120
batch_size = 18
val_interval = 30
max_circles = 10
by_type = dict(
    SafeCheckpointHook=dict(interval=20),
    DomainDataset=dict(num_points=128),
    DomainPairDataset=dict(num_points=128),
    StreamSampler=dict(clouds_per_epoch=360),
    AdapterDGCNN=dict(
        num_samples=12,
        gf_channels=[[32], [32], [64], [64]],
        fa_channels=[256],
        adapter_channels=16,
        t_net=False),
    PointNet=dict(
        channels=[64, 64, 64, 128], global_channels=256, adapter_channels=16),
    PointNeXt=dict(
        stem_channels=16,
        channels=[32, 64, 128],
        strides=[1, 4, 2],
        blocks=[1, 1, 1],
        expansion=2,
        num_samples=12,
        radius=0.3,
        global_channels=256,
        adapter_channels=16),
    AdaptiveNodes=dict(num_nodes=16, k=12),
    CloudHead=dict(channels=[128, 64]),
    PointHead=dict(channels=[64, 64, 32]),
    DAPSNeck=dict(hidden_channels=64, out_channels=64),
    G2LContrastiveLoss=dict(scale=10.0),
    FoldingNetHead=dict(channels=[64, 32], grid_size=11),
    ImplicitHead=dict(channels=[64, 32, 16]),
    ImplicitObjective=dict(num_queries=256),
    # Mixup leaves so small a model unsure, and 0.95 would starve most classes.
    SoftEntropySelector=dict(confidence=0.6),
    NormalObjective=dict(k=8),
    CardinalityObjective=dict(radius=None, bin_width=2, offset=0))
