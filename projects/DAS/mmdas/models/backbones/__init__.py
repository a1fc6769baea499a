"""Backbones: networks from clouds to features; see ``features.py``."""
from .contract import measure
from .dgcnn import AdapterDGCNN
from .pointnet import PointNet
from .pointnext import PointNeXt
from .voxel_unet import VoxelUNet

__all__ = ['AdapterDGCNN', 'PointNeXt', 'PointNet', 'VoxelUNet', 'measure']
