"""PointDAN's objectives, for a ``TwinHead`` and a backbone with nodes."""
import math
from typing import Any

import torch
import torch.nn.functional as F
from mmdet3d.registry import MODELS
from torch import Tensor, nn

from ... import ops
from ..features import global_feature
from .base import Model, Objective, View


@MODELS.register_module()
class TwinLabelObjective(Objective):
    """The sum of both classifiers' cross-entropies."""

    streams = ('source', )

    def loss(self, model: Model, view: View) -> Tensor:
        assert view.labels is not None
        first, second = model.head.both(global_feature(view.feats))
        return (F.cross_entropy(first, view.labels) +
                F.cross_entropy(second, view.labels))


@MODELS.register_module()
class DiscrepancyObjective(Objective):
    """−mean|p₁ − p₂|: the classifiers learn to disagree on the target, and
    the backbone, by a gradient times −sin(π/2·t), to make them agree."""

    def loss(self, model: Model, view: View) -> Tensor:
        code = ops.reverse_gradient(global_feature(view.feats),
                                    math.sin(math.pi / 2 * model.progress))
        first, second = model.head.both(code)
        return -(first.softmax(-1) - second.softmax(-1)).abs().mean()


class _Attention(nn.Module):

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.gate = nn.Sequential(
            nn.Linear(channels, channels // 8), nn.ReLU(),
            nn.Linear(channels // 8, channels), nn.Sigmoid())
        self.norm = nn.BatchNorm1d(channels)

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(x + x * self.gate(x))


@ops.full_precision
def squared_mmd(x: Tensor, y: Tensor) -> Tensor:
    """The biased MMD² between rows, with Gaussians of σ = 0.01 … 100."""
    both = torch.cat([x, y])
    # Exact zeros on the diagonal matter to the narrowest kernel.
    squared = torch.cdist(
        both, both, compute_mode='donot_use_mm_for_euclid_dist').square()
    kernel = sum(torch.exp(-squared / (2 * sigma**2))
                 for sigma in (0.01, 0.1, 1, 10, 100))
    signs = torch.cat([x.new_full((len(x), ), 1 / len(x)),
                       y.new_full((len(y), ), -1 / len(y))])
    return signs @ kernel @ signs


@MODELS.register_module()
class NodeAlignmentObjective(Objective):
    """The MMD² between both domains' node features, each after an attention
    of its own."""

    streams = ('source', 'target')

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.attentions = nn.ModuleList(
            _Attention(self.sizes['node_channels']) for _ in self.streams)

    def forward(self, model: Model, views: list[View]) -> Tensor:
        return squared_mmd(*(
            attend(view.feats['node_feat'].flatten(1))
            for attend, view in zip(self.attentions, views, strict=True)))
