# Source only, with every target cloud pushed into the class unknown.
_base_ = ['../baselines/source-only.py']

method = dict(name='os-baseline', open_set=True, clouds_only=True)
model = dict(objectives=dict(unknown=dict(type='UnknownObjective')))
stages = dict(phase1=dict(objectives=dict(unknown=0.2)))
