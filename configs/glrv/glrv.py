# Global-local structure modelling with voted pseudo-labels (Fan et al., 2022).
_base_ = ['../_base_/models/classifier.py']

method = dict(name='glrv', batch_size=32, clouds_only=True)
model = dict(
    objectives=dict(
        scale=dict(
            type='PretextObjective',
            truth='factors',
            corruption=dict(type='AxisScaling'),
            head=dict(type='CloudHead', num_classes=3)),
        position=dict(
            type='PositionObjective',
            corruption=dict(type='PatchFlattening'),
            head=dict(type='PointHead', num_classes=3))))
stages = dict(
    phase1=dict(
        epochs=15,
        objectives=dict(source=1.0, scale=0.5, position=0.2),
        adapters=False),
    phase2=dict(
        epochs=[1] * 135,
        restart=False,
        objectives=dict(source=1.0, pseudo=1.0, scale=0.5, position=0.2),
        selector=dict(type='VotingSelector', k=10),
        adapters=False))
