# mmdet3d's own DGCNN on S3DIS, with our backbone swapped in by its type.
_base_ = ['mmdet3d::dgcnn/dgcnn_4xb32-cosine-100e_s3dis-seg_test-area5.py']

custom_imports = dict(imports=['mmdas'])
model = dict(backbone=dict(type='AdapterDGCNN'))
# Optional: torch 2.6 and later refuse to load the stock hook's checkpoints.
default_hooks = dict(checkpoint=dict(type='SafeCheckpointHook'))
