"""PointDAN's objectives, for a ``TwinHead`` and a backbone with nodes."""
import math
from typing import Any

import torch.nn.functional as F
from mmdet3d.registry import MODELS
from torch import Tensor, nn

from ... import ops
from ..features import global_feature
from .base import Model, Objective, View
from .mmd import squared_mmd


@MODELS.register_module()
class TwinLabelObjective(Objective):
    """The sum of both classifiers' cross-entropies."""

    streams = ('source', )
    needs_labels = True

    def loss(self, model: Model, view: View) -> Tensor:
        assert view.labels is not None
        first, second = model.head.both(global_feature(view.feats))
        return (F.cross_entropy(first, view.labels) +
                F.cross_entropy(second, view.labels))


@MODELS.register_module()
class DiscrepancyObjective(Objective):
    """−mean|p₁ − p₂|: the classifiers learn to disagree on the target, and
    the backbone, by a gradient times −sin(π/2·t), to make them agree."""

    varies = True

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


@MODELS.register_module()
class NodeAlignmentObjective(Objective):
    """The MMD² between both domains' node features, each after an attention
    of its own."""

    streams = ('source', 'target')
    needs_width = 'node_channels'

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.attentions = nn.ModuleList(
            _Attention(self.sizes['node_channels']) for _ in self.streams)

    def forward(self, model: Model, views: list[View]) -> Tensor:
        return squared_mmd(*(
            attend(view.feats['node_feat'].flatten(1))
            for attend, view in zip(self.attentions, views, strict=True)))
