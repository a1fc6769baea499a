# Alignment of adaptive nodes, with two classifiers (Qin et al., 2019).
_base_ = ['../_base_/models/classifier.py']

method = dict(name='pointdan', batch_size=64, clouds_only=True)
model = dict(
    backbone=dict(nodes=dict(type='AdaptiveNodes')),
    head=dict(_delete_=True, type='TwinHead'),
    objectives=dict(
        source=dict(type='TwinLabelObjective'),
        discrepancy=dict(type='DiscrepancyObjective'),
        nodes=dict(type='NodeAlignmentObjective')))
stages = dict(
    phase1=dict(
        epochs=200,
        objectives=dict(source=1.0, discrepancy=1.0, nodes=1.0),
        adapters=False))
