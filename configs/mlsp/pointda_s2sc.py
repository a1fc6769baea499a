_base_ = ['./pointda_base.py']
train_dataloader = dict(dataset=dict(source='shapenet', target='scannet'))
val_dataloader = dict(dataset=dict(domain='shapenet'))
test_dataloader = dict(dataset=dict(domain='scannet'))
model = dict(
    objectives=dict(
        cardinality=_base_.by_target.scannet.CardinalityObjective))
