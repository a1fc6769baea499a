# The published size. `by_type` gives arguments to every part of a type: they
# replace the defaults of the data and the runtime, and fill in what a method
# leaves open.
by_type = dict(
    AdapterDGCNN=dict(
        num_samples=20,
        gf_channels=[[64], [64], [128], [256]],
        fa_channels=[1024],
        adapter_channels=32),
    CloudHead=dict(channels=[512, 256]),
    PointHead=dict(channels=[256, 256, 128]),
    DAPSNeck=dict(hidden_channels=512, out_channels=512),
    G2LContrastiveLoss=dict(scale=64.0),
    FoldingNetHead=dict(channels=[512, 256], grid_size=32),
    NormalObjective=dict(k=20),
    CardinalityObjective=dict(bin_width=4))
