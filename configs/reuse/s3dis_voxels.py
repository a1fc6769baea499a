# mmdet3d's own segmentor on S3DIS, with our backbone for scenes.
_base_ = ['./s3dis_backbone.py']

model = dict(
    backbone=dict(_delete_=True, type='VoxelUNet', in_channels=9, grid=0.03),
    decode_head=dict(fp_channels=(32, 32), channels=32))
