"""Heads: what is computed from the backbone's features."""
from .classification import CloudHead, PointHead
from .contrastive import G2LHead
from .folding import FoldingNetHead

__all__ = ['CloudHead', 'FoldingNetHead', 'G2LHead', 'PointHead']
