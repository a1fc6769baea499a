_base_ = ['./pair.py']

task = 'segmentation'
class_names = [
    'head', 'hand', 'forearm', 'upper arm', 'torso', 'thigh', 'shin', 'foot'
]
_data = dict(
    layout='pointsegda',
    data_root='data/PointSegDAdataset',
    classes=class_names,
    num_points=2048)
train_dataloader = dict(batch_size=16, dataset=_data)
val_dataloader = dict(dataset=_data)
test_dataloader = dict(dataset=_data)
del _data
