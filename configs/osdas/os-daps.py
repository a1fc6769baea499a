# DAPS with an extra class, unknown, that every target cloud is pushed into.
_base_ = ['../das/daps.py']

method = dict(name='os-daps', open_set=True, clouds_only=True)
model = dict(objectives=dict(unknown=dict(type='UnknownObjective')))
stages = dict(
    phase1=dict(objectives=dict(source=1.0, g2l=1.0, rec=1.0, unknown=0.2)))
