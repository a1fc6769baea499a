# The preset gives the widths of the backbone and the head's hidden layers.
# The others follow from the backbone's.
model = dict(
    type='CloudClassifier',
    backbone=dict(type='AdapterDGCNN', with_fa_points=False),
    head=dict(type='CloudHead', dropout=0.5),
    objectives=dict(
        source=dict(type='LabelObjective', streams=['source']),
        pseudo=dict(type='LabelObjective', streams=['pseudo'])))
