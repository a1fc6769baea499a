# Reconstructing space (Sauder and Sievers, 2019), on the target.
_base_ = ['../_base_/models/classifier.py']

method = dict(name='rs', batch_size=32)
model = dict(
    objectives=dict(
        cell=dict(
            type='PretextObjective',
            truth='cell',
            corruption=dict(type='CellShuffle'),
            head=dict(type='PointHead', num_classes=27))))
stages = dict(
    phase1=dict(
        epochs=150,
        objectives=dict(source=0.8, cell=0.2),
        adapters=False,
        # Shuffled clouds resemble nothing that the model will be asked about.
        statistics='source'))
