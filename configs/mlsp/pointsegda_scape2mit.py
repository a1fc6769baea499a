_base_ = ['./pointsegda_base.py']
train_dataloader = dict(dataset=dict(source='scape', target='mit'))
val_dataloader = dict(dataset=dict(domain='scape'))
test_dataloader = dict(dataset=dict(domain='mit'))
model = dict(
    objectives=dict(
        cardinality=_base_.by_target.mit.CardinalityObjective))
