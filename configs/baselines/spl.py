# Source only, then the whole network learns from pseudo-labels.
_base_ = ['./source-only.py', '../_base_/schedules/circles.py']

method = dict(name='spl')
stages = dict(phase2=dict(_base_.circles, adapters=False))
