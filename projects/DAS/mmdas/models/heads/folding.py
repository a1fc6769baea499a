"""The FoldingNet decoder."""
from collections.abc import Sequence

import torch
from mmdet3d.registry import MODELS
from mmengine.model import BaseModule
from torch import Tensor, nn

from ... import ops
from ..features import global_feature
from ..layers import CodeDense, mlp


class Fold(nn.Module):
    """Move points (B or 1, M, C) to (B, M, 3), steered by a code (B, D)."""

    def __init__(self, in_channels: int, channels: Sequence[int]) -> None:
        super().__init__()
        self.first = CodeDense(in_channels, channels[0], slope=0)
        self.rest = mlp(channels, slope=0).append(nn.Linear(channels[-1], 3))

    def forward(self, code: Tensor, points: Tensor) -> Tensor:
        return self.rest(self.first(code, points))


@MODELS.register_module()
class FoldingNetHead(BaseModule):
    """Rebuild a cloud from its global feature by folding a grid twice.

    From Yang et al. (2018), with the sizes of Rao et al. (2020). It follows
    mmdet3d's contract for auxiliary heads.

    Args:
        in_channels (int): Width of the global feature.
        channels (Sequence[int]): Hidden widths of each fold.
        grid_size (int): Points along each side of the grid on [−1, 1]².
        loss_weight (float): A factor on the Chamfer loss.
        init_cfg (dict, optional): How to initialise the weights.
    """

    grid: Tensor

    def __init__(self,
                 in_channels: int = 1024,
                 channels: Sequence[int] = (512, 256),
                 grid_size: int = 32,
                 loss_weight: float = 1.0,
                 init_cfg: dict | None = None) -> None:
        super().__init__(init_cfg)
        side = torch.linspace(-1, 1, grid_size)
        self.register_buffer(
            'grid', torch.cartesian_prod(side, side)[None], persistent=False)
        self.first = Fold(in_channels + 2, channels)
        self.second = Fold(in_channels + 3, channels)
        self.loss_weight = loss_weight

    def forward(self, feats: dict) -> Tensor:
        """Decode clouds of shape (B, grid_size², 3)."""
        code = global_feature(feats)
        return self.second(code, self.first(code, self.grid))

    def loss(self,
             feats: dict,
             batch_data_samples: object = None,
             train_cfg: object = None) -> dict[str, Tensor]:
        """Compare the decoded clouds with the xyz of the backbone's input."""
        if not self.loss_weight:
            return {}
        xyz = feats['gf_points'][0][..., :3]
        distance = ops.chamfer_distance(self(feats), xyz)
        return dict(loss_chamfer=self.loss_weight * distance.mean())
