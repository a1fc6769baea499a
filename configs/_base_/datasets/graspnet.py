_base_ = ['./pair.py']

class_names = [
    'box', 'can', 'banana', 'drill', 'scissors', 'pear', 'dish', 'camel',
    'mouse', 'shampoo'
]
known_classes = class_names[:5]  # What open-set methods find in the source.
# The clouds are in the camera's frame and are used as stored.
data_preprocessor = dict(augmentations=[])
_data = dict(
    layout='graspnet',
    data_root='data/GraspNetPointClouds',
    classes=class_names)
train_dataloader = dict(dataset=_data)
val_dataloader = dict(dataset=_data)
test_dataloader = dict(dataset=_data)
del _data
