# Domain adaptive point sampling: the first phase of DAS.
_base_ = ['../_base_/models/classifier.py']

method = dict(name='daps')
model = dict(
    neck=dict(type='DAPSNeck', num_stages=2, keep_ratio=0.9),
    objectives=dict(
        g2l=dict(
            type='HeadObjective',
            streams=['source', 'target'],
            head=dict(type='G2LHead', loss=dict(type='G2LContrastiveLoss'))),
        rec=dict(
            type='HeadObjective',
            streams=['target'],
            head=dict(type='FoldingNetHead'))))
stages = dict(
    phase1=dict(
        epochs=100,
        objectives=dict(source=0.5, g2l=0.5, rec=0.5),
        sampling=True,
        adapters=False))
