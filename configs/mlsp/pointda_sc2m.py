_base_ = ['./pointda_base.py']
train_dataloader = dict(dataset=dict(source='scannet', target='modelnet'))
val_dataloader = dict(dataset=dict(domain='scannet'))
test_dataloader = dict(dataset=dict(domain='modelnet'))
model = dict(
    objectives=dict(
        cardinality=_base_.by_target.modelnet.CardinalityObjective))
