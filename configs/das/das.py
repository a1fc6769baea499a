# DAPS, then DACS: the adapters alone learn from pseudo-labels.
_base_ = ['./daps.py', '../_base_/schedules/circles.py']

method = dict(name='das')
stages = dict(phase2=dict(_base_.circles, trainable=['adapter']))
