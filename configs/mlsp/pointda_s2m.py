_base_ = ['./pointda_base.py']
train_dataloader = dict(dataset=dict(source='shapenet', target='modelnet'))
val_dataloader = dict(dataset=dict(domain='shapenet'))
test_dataloader = dict(dataset=dict(domain='modelnet'))
model = dict(
    objectives=dict(
        cardinality=_base_.by_target.modelnet.CardinalityObjective))
