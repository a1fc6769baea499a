# Deformation reconstruction with point-cloud mixup (Achituve et al., 2021).
_base_ = ['../_base_/models/classifier.py']

method = dict(
    name='defrec',
    batch_size=32,
    small=dict(
        options={'model.backbone.t_net_channels': [16, 32, 128, 64, 32]}))
model = dict(
    backbone=dict(t_net=True),
    objectives=dict(
        mixup=dict(type='LabelObjective', corruption=dict(type='PointMixup')),
        position=dict(
            type='PositionObjective',
            corruption=dict(type='CellDeformation'),
            head=dict(type='PointHead', num_classes=3))))
stages = dict(
    phase1=dict(
        epochs=150, objectives=dict(mixup=0.8, position=0.2), adapters=False))
