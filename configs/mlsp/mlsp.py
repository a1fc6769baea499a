# Masked local structure prediction (Liang et al., 2022). To mask both
# domains, set each head's `streams` to ['source', 'target'].
_base_ = ['../defrec/defrec.py']

method = dict(
    name='mlsp',
    small=dict(
        options={
            'model.objectives.cardinality.head.channels': [64, 64, 32],
            'model.objectives.cardinality.radius': None
        }))
model = dict(
    objectives=dict(
        normal=dict(
            type='NormalObjective',
            corruption=dict(type='CellDeformation'),
            head=dict(type='PointHead', num_classes=3)),
        cardinality=dict(
            type='CardinalityObjective',
            corruption=dict(type='CellDeformation'),
            head=dict(
                type='PointHead', num_classes=8, channels=[512, 256, 256]))))
stages = dict(
    phase1=dict(
        objectives=dict(mixup=0.5, position=0.5, normal=0.5,
                        cardinality=0.05)),
    phase2=dict(
        epochs=[20, 20],
        objectives=dict(source=1.0, pseudo=1.0),
        selector=dict(type='SoftEntropySelector'),
        adapters=False,
        fade=0.2))
