"""What the neck and the heads read from a backbone's dict.

A backbone maps clouds (B, N, 3 + F), xyz and then fields, to a dict with

- ``gf_points``: its input, then one or more levels of features (B, Nₗ, Cₗ);
- ``gf_rows``, unless every level has the input's points in their order: for
  each level, the row that stands for each input point (B, N), or None;
- ``global_feat`` (B, D), if it has one.
"""
import torch
from torch import Tensor

from .. import ops


def level_features(feats: dict) -> list[Tensor]:
    """Give each level's features at the input's points, each (B, N, Cₗ)."""
    levels = feats['gf_points'][1:]
    maps = feats.get('gf_rows', [None] * len(levels))
    return [level if rows is None else ops.take(level, rows)
            for level, rows in zip(levels, maps, strict=True)]


def global_feature(feats: dict) -> Tensor:
    """Give ``global_feat`` or, without it, the max-pooled levels (B, ΣCₗ)."""
    if 'global_feat' in feats:
        return feats['global_feat']
    return torch.cat([x.amax(1) for x in feats['gf_points'][1:]], dim=-1)
