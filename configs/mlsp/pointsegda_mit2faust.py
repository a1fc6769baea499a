_base_ = ['./pointsegda_base.py']
train_dataloader = dict(dataset=dict(source='mit', target='faust'))
val_dataloader = dict(dataset=dict(domain='mit'))
test_dataloader = dict(dataset=dict(domain='faust'))
model = dict(
    objectives=dict(
        cardinality=_base_.by_target.faust.CardinalityObjective))
