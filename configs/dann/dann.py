# Domain-adversarial training (Ganin et al., 2016).
_base_ = ['../_base_/models/classifier.py']

method = dict(name='dann', batch_size=32)
model = dict(
    objectives=dict(
        domain=dict(
            type='DomainObjective',
            head=dict(type='CloudHead', num_classes=2, dropout=0))))
stages = dict(
    phase1=dict(
        epochs=150, objectives=dict(source=0.5, domain=0.5), adapters=False))
