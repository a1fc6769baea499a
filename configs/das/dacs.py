# Source only, then the adapters alone learn from pseudo-labels.
_base_ = ['../baselines/source-only.py', '../_base_/schedules/circles.py']

method = dict(name='dacs')
stages = dict(phase2=dict(_base_.circles, trainable=['adapter']))
