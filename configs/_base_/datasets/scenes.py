# What all scenes share. A grid's width goes to every dataset, to the backbone
# and to RandomCropChange.
_base_ = ['./pair.py']

task = 'scenes'
data_preprocessor = dict(augmentations=[
    dict(type='RandomCloudRotation'),
    dict(type='RandomCropChange')
])
val_dataloader = dict(batch_size=1, dataset=dict(type='SceneDataset'))
test_dataloader = dict(batch_size=1, dataset=dict(type='SceneDataset'))
