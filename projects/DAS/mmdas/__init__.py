"""Point-cloud domain adaptation for MMDetection3D.

Importing the package registers its components with mmdet3d.
"""
from .light_stack import allow_mmcv_lite
from .version import __version__

allow_mmcv_lite()

from . import (  # noqa: E402
    apis,
    datasets,
    engine,
    evaluation,
    models,
    visualization,
)

__all__ = [
    '__version__', 'apis', 'datasets', 'engine', 'evaluation', 'models',
    'visualization'
]
