# DAS+ for scenes: the surest of each class become pseudo-labels, and train in
# crops that are half source and half target.
# Phase 1 is as long as the whole of source-only, so it is a fair baseline.
method = dict(name='das-plus', small=dict(epochs=61))
method['without_source'] = dict(
    phase2=dict(objectives=dict(pseudo=1.0), batch_size=None))
model = dict(
    type='SceneSegmentor',
    backbone=dict(type='VoxelUNet'),
    head=dict(type='LocalHead'),
    objectives=dict(
        source=dict(type='LabelObjective', streams=['source']),
        pseudo=dict(type='LabelObjective', streams=['pseudo']),
        mixed=dict(
            type='LabelObjective',
            streams=['source', 'pseudo'],
            corruption=dict(type='SceneMix'))))
stages = dict(
    phase1=dict(epochs=100, objectives=dict(source=1.0), adapters=False),
    phase2=dict(
        epochs=[9],  # Further rounds move the borders between classes.
        lr=1e-3,
        batch_size=2,
        objectives=dict(mixed=1.0),
        selector=dict(type='ConfidenceSelector', threshold=1.0, min_ratio=0.5),
        adapters=False))
