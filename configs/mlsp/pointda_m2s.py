_base_ = ['./pointda_base.py']
train_dataloader = dict(dataset=dict(source='modelnet', target='shapenet'))
val_dataloader = dict(dataset=dict(domain='modelnet'))
test_dataloader = dict(dataset=dict(domain='shapenet'))
model = dict(
    objectives=dict(
        cardinality=_base_.by_target.shapenet.CardinalityObjective))
