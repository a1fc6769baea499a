# Geometry-aware implicits (Shen et al., 2022), then GAST's self-training.
_base_ = ['../_base_/models/classifier.py', '../_base_/schedules/spst.py']

method = dict(name='gai', batch_size=32, clouds_only=True)
model = dict(
    objectives=dict(
        implicit=dict(
            type='ImplicitObjective',
            corruption=dict(type='SpacingJitter'),
            head=dict(type='ImplicitHead'))))
stages = dict(
    phase1=dict(
        epochs=150, objectives=dict(source=1.0, implicit=1.0), adapters=False),
    phase2=_base_.spst)
