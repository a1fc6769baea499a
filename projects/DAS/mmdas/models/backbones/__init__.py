"""Backbones: networks from clouds to features; see ``features.py``."""
from .contract import measure
from .dgcnn import AdapterDGCNN
from .pointnet import PointNet
from .pointnext import PointNeXt

__all__ = ['AdapterDGCNN', 'PointNeXt', 'PointNet', 'measure']
