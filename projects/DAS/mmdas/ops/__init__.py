"""Tensor functions. Nothing here imports OpenMMLab."""
from .batch_norm import edge_moments, fold_batch_norm, point_moments
from .chamfer import chamfer_distance
from .linear import linear
from .plain import take
from .precision import full_precision
from .primitives import (
    argmax_points,
    farthest_points,
    gather_max,
    knn,
    nearest,
    pick_linear,
)

__all__ = [
    'argmax_points', 'chamfer_distance', 'edge_moments', 'farthest_points',
    'fold_batch_norm', 'full_precision', 'gather_max', 'knn', 'linear',
    'nearest', 'pick_linear', 'point_moments', 'take'
]
