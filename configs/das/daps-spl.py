# DAPS, then the whole network learns from pseudo-labels.
_base_ = ['./daps.py', '../_base_/schedules/circles.py']

method = dict(name='daps-spl')
stages = dict(phase2=dict(_base_.circles, adapters=False))
