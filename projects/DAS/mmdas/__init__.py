"""Point-cloud domain adaptation for MMDetection3D.

Importing the package registers its components with mmdet3d.
"""
from .light_stack import allow_mmcv_lite
from .version import __version__

allow_mmcv_lite()

from . import datasets, engine, evaluation, models, visualization  # noqa: E402

__all__ = [
    '__version__', 'datasets', 'engine', 'evaluation', 'models',
    'visualization'
]
