# DAS+ for scenes: the surest of each class become pseudo-labels, and train in
# crops that are half source and half target.
method = dict(name='das-plus', small=dict(epochs=44))
method['without_source'] = dict(
    phase2=dict(objectives=dict(pseudo=1.0), lr=1e-3, batch_size=None))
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
    phase1=dict(epochs=88, objectives=dict(source=1.0), adapters=False),
    phase2=dict(
        epochs=[11] * 3,
        lr=3e-3,
        restart=False,
        batch_size=2,
        objectives=dict(mixed=1.0),
        selector=dict(type='ConfidenceSelector', threshold=1.0, min_ratio=0.4),
        adapters=False))
