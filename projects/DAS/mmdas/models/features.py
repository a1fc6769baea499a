"""What the neck and the heads read from a backbone's dict.

Any backbone will do that returns ``gf_points``: its input (B, N, C), then
one or more levels of per-point features (B, N, Cₗ).
"""
import torch
from torch import Tensor


def level_features(feats: dict) -> list[Tensor]:
    """Give the per-point features of each level."""
    return feats['gf_points'][1:]


def global_feature(feats: dict) -> Tensor:
    """Give ``global_feat`` or, without it, the max-pooled levels (B, ΣCₗ)."""
    if 'global_feat' in feats:
        return feats['global_feat']
    return torch.cat([x.amax(1) for x in level_features(feats)], dim=-1)
