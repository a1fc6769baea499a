"""The maximum mean discrepancy between two streams."""
from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from mmdet3d.registry import MODELS
from torch import Tensor

from ... import ops
from ...errors import MMDASError
from ..features import global_feature
from .base import Model, Objective, View


@ops.full_precision
def squared_mmd(x: Tensor, y: Tensor,
                sigmas: Sequence[float] = (0.01, 0.1, 1, 10, 100)) -> Tensor:
    """The biased MMD² between rows, with a sum of Gaussian kernels."""
    both = torch.cat([x, y])
    # Exact zeros on the diagonal matter to the narrowest kernel.
    squared = torch.cdist(
        both, both, compute_mode='donot_use_mm_for_euclid_dist').square()
    kernel = torch.stack([torch.exp(-squared / (2 * sigma**2))
                          for sigma in sigmas]).sum(0)
    signs = torch.cat([x.new_full((len(x), ), 1 / len(x)),
                       y.new_full((len(y), ), -1 / len(y))])
    return signs @ kernel @ signs


@MODELS.register_module()
class MMDObjective(Objective):
    """The MMD² between two streams' global features, at unit length.

    Args:
        sigmas (Sequence[float]): The widths of the Gaussian kernels.
        **kwargs: Arguments of :class:`Objective`.
    """

    streams = ('source', 'target')

    def __init__(self, sigmas: Sequence[float] = (0.25, 0.5, 1, 2),
                 **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if len(self.streams) != 2:
            raise MMDASError(
                f'MMDObjective compares two streams, not {self.streams}.')
        self.sigmas = sigmas

    def forward(self, model: Model, views: list[View]) -> Tensor:
        x, y = (F.normalize(global_feature(view.feats)) for view in views)
        return squared_mmd(x, y, self.sigmas)
