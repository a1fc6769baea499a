# Self-training on strong views of squared-up clouds, with labels that similar
# clouds agree on.
_base_ = ['../_base_/models/classifier.py']

# Its steps are cheap, so 200 small epochs take less time than DAS's 120.
method = dict(name='das-plus', lr=3e-3, even=True, small=dict(epochs=200))
model = dict(
    align=dict(type='YawAlignment'),
    head=dict(dropout=0.1),
    objectives=dict(
        source=dict(corruption=dict(type='StrongView')),
        pseudo=dict(corruption=dict(type='StrongView'))))
stages = dict(
    phase1=dict(epochs=20, objectives=dict(source=1.0), adapters=False),
    phase2=dict(
        epochs=[10] * 10,
        objectives=dict(source=1.0, pseudo=1.0),
        selector=dict(type='GraphSelector'),
        statistics='pseudo',
        adapters=False))
