# Cross-entropy on the source labels, and no adaptation.
_base_ = ['../_base_/models/classifier.py']

method = dict(name='source-only')
stages = dict(
    phase1=dict(epochs=100, objectives=dict(source=1.0), adapters=False))
