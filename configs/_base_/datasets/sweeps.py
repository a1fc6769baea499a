# What the benchmarks of LiDAR sweeps share. The domains are folders of
# data_root, and each pair maps their ids to its classes.
_base_ = ['./scenes.py']

by_type = dict(VoxelUNet=dict(grid=0.1), RandomCropChange=dict(grid=0.1))
_data = dict(data_root='data', task='scenes', grid=0.1,
             fields=['above_ground'])
train_dataloader = dict(dataset=_data)
test_dataloader = dict(dataset=_data)
val_dataloader = val_evaluator = val_cfg = None
del _data
