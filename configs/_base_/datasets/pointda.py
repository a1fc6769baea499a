_base_ = ['./pair.py']

class_names = [
    'bathtub', 'bed', 'bookshelf', 'cabinet', 'chair', 'lamp', 'monitor',
    'plant', 'sofa', 'table'
]
known_classes = class_names[:5]  # What open-set methods find in the source.
# MLSP's published radius for counting neighbours, by target.
by_target = dict(
    modelnet=dict(CardinalityObjective=dict(radius=0.13)),
    shapenet=dict(CardinalityObjective=dict(radius=0.12)),
    scannet=dict(CardinalityObjective=dict(radius=0.135)))
_data = dict(
    layout='pointda', data_root='data/PointDA_data', classes=class_names)
train_dataloader = dict(dataset=_data)
val_dataloader = dict(dataset=_data)
test_dataloader = dict(dataset=_data)
del _data
