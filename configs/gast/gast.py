# Geometry-aware self-training (Zou et al., 2021).
_base_ = ['../_base_/models/classifier.py', '../_base_/schedules/spst.py']

method = dict(
    name='gast',
    batch_size=16,
    clouds_only=True,
    small=dict(options={'stages.phase2.batch_size': None}))
model = dict(
    objectives=dict(
        rotation=dict(
            type='RotationObjective',
            streams=['source', 'target'],
            corruption=dict(type='RotationMixup'),
            head=dict(type='LinearHead', num_classes=8)),
        location=dict(
            type='PretextObjective',
            truth='cell',
            streams=['source', 'target'],
            corruption=dict(type='CellDeformation', min_share=20 / 1024),
            head=dict(type='LinearHead', num_classes=27))))
stages = dict(
    phase1=dict(
        epochs=200,
        objectives=dict(source=0.5, rotation=0.2, location=0.5),
        adapters=False),
    phase2=dict(_base_.spst, batch_size=32))
