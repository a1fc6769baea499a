# Cross-entropy on the target's own labels: a ceiling, not a method.
_base_ = ['../_base_/models/classifier.py']

method = dict(name='oracle')
model = dict(
    objectives=dict(oracle=dict(type='LabelObjective', streams=['oracle'])))
stages = dict(
    phase1=dict(epochs=100, objectives=dict(oracle=1.0), adapters=False))
