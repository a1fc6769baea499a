"""Backbone, neck, heads, losses, objectives and the task models."""
from . import (
    alignment,
    augmentations,
    corruptions,
    nodes,
    scene_views,
    strong_view,
)
from .backbones import AdapterDGCNN, PointNet, PointNeXt, VoxelUNet
from .heads import CloudHead, FoldingNetHead, G2LHead, PointHead
from .losses import G2LContrastiveLoss
from .measures import ShapeMeasures
from .neck import DAPSNeck
from .objectives import Objective, View
from .preprocessor import CloudPreprocessor
from .scene_segmentor import SceneSegmentor
from .task_model import CloudClassifier, PartSegmentor, TaskModel

__all__ = [
    'AdapterDGCNN', 'CloudClassifier', 'CloudHead', 'CloudPreprocessor',
    'DAPSNeck', 'FoldingNetHead', 'G2LContrastiveLoss', 'G2LHead', 'Objective',
    'PartSegmentor', 'PointHead', 'PointNeXt', 'PointNet', 'ShapeMeasures',
    'SceneSegmentor', 'TaskModel', 'View', 'VoxelUNet', 'alignment',
    'augmentations', 'corruptions', 'nodes', 'scene_views', 'strong_view'
]
