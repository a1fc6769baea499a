_base_ = ['./pointda_base.py']
train_dataloader = dict(dataset=dict(source='modelnet', target='scannet'))
val_dataloader = dict(dataset=dict(domain='modelnet'))
test_dataloader = dict(dataset=dict(domain='scannet'))
model = dict(
    objectives=dict(
        cardinality=_base_.by_target.scannet.CardinalityObjective))
