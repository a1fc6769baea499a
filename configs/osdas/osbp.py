# Open-set adaptation by backpropagation (Saito et al., 2018).
_base_ = ['../baselines/source-only.py']

method = dict(name='osbp', open_set=True, clouds_only=True)
model = dict(objectives=dict(boundary=dict(type='BoundaryObjective')))
stages = dict(phase1=dict(objectives=dict(boundary=1.0)))
