# The same, with the neck and both of DAPS's label-free losses.
_base_ = ['./s3dis_backbone.py']

model = dict(
    neck=dict(
        type='DAPSNeck', level_channels=[64, 64, 64], global_channels=1024),
    auxiliary_head=[
        dict(type='FoldingNetHead', in_channels=1024, loss_weight=0.5),
        dict(
            type='G2LHead',
            loss=dict(type='G2LContrastiveLoss', loss_weight=0.5))
    ])
