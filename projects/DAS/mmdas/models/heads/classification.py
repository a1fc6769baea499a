"""The heads that name a cloud or each of its points."""
from collections.abc import Sequence

import torch
from mmdet3d.registry import MODELS
from mmengine.model import BaseModule
from torch import Tensor, nn

from ..features import global_feature, level_features
from ..layers import CodeDense, Dense, Dropout, Linear, mlp


@MODELS.register_module()
class CloudHead(BaseModule):
    """An MLP on the global feature: one output vector per cloud.

    Args:
        num_classes (int): Outputs per cloud.
        in_channels (int): Width of the global feature.
        channels (Sequence[int]): Hidden widths.
        dropout (float): The rate after each hidden layer.
        init_cfg (dict, optional): How to initialise the weights.
    """

    def __init__(self,
                 num_classes: int,
                 in_channels: int = 1024,
                 channels: Sequence[int] = (512, 256),
                 dropout: float = 0.5,
                 init_cfg: dict | None = None) -> None:
        super().__init__(init_cfg)
        widths = [in_channels, *channels]
        self.layers = mlp(widths, slope=0.2, dropout=dropout)
        self.fc = nn.Linear(widths[-1], num_classes)

    def pre_logits(self, feats: dict) -> Tensor:
        """Compute the input of the last linear layer."""
        return self.layers(global_feature(feats))

    def forward(self, feats: dict) -> Tensor:
        """Compute logits, shape (B, num_classes)."""
        return self.fc(self.pre_logits(feats))


@MODELS.register_module()
class PointHead(BaseModule):
    """An MLP on the global feature and all levels: one vector per point.

    Args:
        num_classes (int): Outputs per point.
        level_channels (Sequence[int]): Width of each level's features.
        global_channels (int): Width of the global feature.
        channels (Sequence[int]): Hidden widths.
        slopes (Sequence[float]): Each hidden activation's slope below zero.
        dropouts (Sequence[float]): The rate after each hidden layer.
        init_cfg (dict, optional): How to initialise the weights.
    """

    def __init__(self,
                 num_classes: int,
                 level_channels: Sequence[int] = (64, 64, 128, 256),
                 global_channels: int = 1024,
                 channels: Sequence[int] = (256, 256, 128),
                 slopes: Sequence[float] = (0, 0, 0),
                 dropouts: Sequence[float] = (0.5, 0.5, 0),
                 init_cfg: dict | None = None) -> None:
        super().__init__(init_cfg)
        self.first = CodeDense(global_channels + sum(level_channels),
                               channels[0], slopes[0])
        self.layers = nn.Sequential(Dropout(dropouts[0]))
        for i in range(1, len(channels)):
            self.layers.append(Dense(channels[i - 1], channels[i], slopes[i]))
            self.layers.append(Dropout(dropouts[i]))
        self.fc = Linear(channels[-1], num_classes)

    def pre_logits(self, feats: dict) -> Tensor:
        """Compute the input of the last linear layer."""
        joined = torch.cat(level_features(feats), dim=-1)
        return self.layers(self.first(global_feature(feats), joined))

    def forward(self, feats: dict) -> Tensor:
        """Compute logits, shape (B, N, num_classes)."""
        return self.fc(self.pre_logits(feats))


@MODELS.register_module()
class LocalHead(nn.Module):
    """One linear layer on each point's levels. With no global feature, its
    answer does not depend on where a scene was cut."""

    def __init__(self, num_classes: int,
                 level_channels: Sequence[int] = (32, )) -> None:
        super().__init__()
        self.fc = Linear(sum(level_channels), num_classes)

    def forward(self, feats: dict) -> Tensor:
        """Compute logits, shape (B, N, num_classes)."""
        first, *rest = level_features(feats)
        return self.fc(torch.cat([first, *rest], -1) if rest else first)


@MODELS.register_module()
class LinearHead(nn.Linear):
    """One linear layer on the global feature."""

    def __init__(self, num_classes: int, in_channels: int = 1024) -> None:
        super().__init__(in_channels, num_classes)

    def forward(self, feats: dict) -> Tensor:  # type: ignore[override]
        """Compute logits, shape (B, num_classes)."""
        return super().forward(global_feature(feats))


@MODELS.register_module()
class TwinHead(nn.Module):
    """PointDAN's two linear classifiers, which predict by their mean."""

    def __init__(self, num_classes: int, in_channels: int = 1024) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(in_channels)
        self.fc = nn.Linear(in_channels, 2 * num_classes)

    def both(self, code: Tensor) -> tuple[Tensor, ...]:
        """Compute each classifier's logits from the global feature."""
        return self.fc(self.norm(code)).chunk(2, dim=-1)

    def forward(self, feats: dict) -> Tensor:
        """Compute the mean logits, shape (B, num_classes)."""
        first, second = self.both(global_feature(feats))
        return (first + second) / 2
