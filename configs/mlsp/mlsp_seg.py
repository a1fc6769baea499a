# MLSP for parts: no mixup, lighter heads, and pseudo-labels for each point.
_base_ = ['./mlsp.py']

method = dict(
    batch_size=16,
    small=dict(
        options={
            'model.objectives.normal.k': 8,
            'model.objectives.cardinality.bin_width': 2,
            'model.objectives.cardinality.offset': 0
        }))
model = dict(
    type='PartSegmentor',
    head=dict(_delete_=True, type='PointHead'),
    objectives=dict(
        normal=dict(k=10, mask_weight=2.0),
        cardinality=dict(bin_width=10, offset=10, mask_weight=2.0)))
stages = dict(
    phase1=dict(
        epochs=200,
        objectives=dict(
            mixup=0, source=0.98, position=0.02, normal=0.2,
            cardinality=0.01)),
    # Each domain is normalised by its own batch in training, so the target
    # needs its own statistics afterwards; a blend fits neither.
    phase2=dict(statistics='pseudo'))
