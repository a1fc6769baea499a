# Self-training on strong views, with labels that similar clouds agree on.
_base_ = ['../_base_/models/classifier.py']

method = dict(name='das-plus', even=True, max_circles=20)
model = dict(
    head=dict(dropout=0.1),
    objectives=dict(
        source=dict(corruption=dict(type='StrongView')),
        pseudo=dict(corruption=dict(type='StrongView'))))
stages = dict(
    phase1=dict(
        epochs=20, lr=3e-3, objectives=dict(source=1.0), adapters=False),
    phase2=dict(
        epochs=[5] * 20,
        lr=3e-3,
        restart=False,
        objectives=dict(source=1.0, pseudo=1.0),
        selector=dict(type='GraphSelector'),
        adapters=False))
