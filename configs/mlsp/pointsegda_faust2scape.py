_base_ = ['./pointsegda_base.py']
train_dataloader = dict(dataset=dict(source='faust', target='scape'))
val_dataloader = dict(dataset=dict(domain='faust'))
test_dataloader = dict(dataset=dict(domain='scape'))
model = dict(
    objectives=dict(
        cardinality=_base_.by_target.scape.CardinalityObjective))
