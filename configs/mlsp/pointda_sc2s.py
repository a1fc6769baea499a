_base_ = ['./pointda_base.py']
train_dataloader = dict(dataset=dict(source='scannet', target='shapenet'))
val_dataloader = dict(dataset=dict(domain='scannet'))
test_dataloader = dict(dataset=dict(domain='shapenet'))
model = dict(
    objectives=dict(
        cardinality=_base_.by_target.shapenet.CardinalityObjective))
