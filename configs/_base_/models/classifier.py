# The widths that are not given here follow from the backbone's.
model = dict(
    type='CloudClassifier',
    backbone=dict(
        type='AdapterDGCNN',
        num_samples=20,
        gf_channels=[[64], [64], [128], [256]],
        fa_channels=[1024],
        adapter_channels=32,
        with_fa_points=False),
    head=dict(type='CloudHead', channels=[512, 256], dropout=0.5),
    objectives=dict(
        source=dict(type='LabelObjective', streams=['source']),
        pseudo=dict(type='LabelObjective', streams=['pseudo'])))
