"""Heads: what is computed from the backbone's features."""
from .classification import (
    CloudHead,
    LinearHead,
    LocalHead,
    PointHead,
    TwinHead,
)
from .contrastive import G2LHead
from .folding import FoldingNetHead
from .implicit import ImplicitHead

__all__ = [
    'CloudHead', 'FoldingNetHead', 'G2LHead', 'ImplicitHead', 'LinearHead',
    'LocalHead', 'PointHead', 'TwinHead'
]
