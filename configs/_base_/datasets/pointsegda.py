_base_ = ['./pair.py']

task = 'segmentation'
class_names = [
    'head', 'hand', 'forearm', 'upper arm', 'torso', 'thigh', 'shin', 'foot'
]
# MLSP's published radius for counting neighbours, by target.
by_target = dict(
    adobe=dict(CardinalityObjective=dict(radius=0.0872)),
    faust=dict(CardinalityObjective=dict(radius=0.091)),
    mit=dict(CardinalityObjective=dict(radius=0.124)),
    scape=dict(CardinalityObjective=dict(radius=0.115)))
_data = dict(
    layout='pointsegda',
    data_root='data/PointSegDAdataset',
    classes=class_names,
    task=task,
    num_points=2048)
train_dataloader = dict(batch_size=16, dataset=_data)
val_dataloader = dict(dataset=_data)
test_dataloader = dict(dataset=_data)
del _data
