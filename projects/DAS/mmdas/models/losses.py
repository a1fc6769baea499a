"""The global-to-local contrastive loss."""
from collections.abc import Sequence

import torch
from mmdet3d.registry import MODELS
from torch import Tensor, nn

from .. import ops
from ..errors import MMDASError


@MODELS.register_module()
class G2LContrastiveLoss(nn.Module):
    """Ask each point to recognise its own cloud (Rao et al., 2020).

    For point i of cloud n, with unit vectors f and g, the loss is
    ``−log softmax_m(scale · f_in · g_m)[n]``, m running over the batch. It
    is averaged over points and levels.

    Args:
        scale (float): The inverse temperature.
        loss_weight (float): A factor on the result.
    """

    def __init__(self, scale: float = 64.0, loss_weight: float = 1.0) -> None:
        super().__init__()
        self.scale = scale
        self.loss_weight = loss_weight

    def forward(self, levels: Sequence[Tensor], code: Tensor) -> Tensor:
        """Contrast local features with global ones; neither need be unit.

        Args:
            levels (Sequence[Tensor]): Local features, each (B, N, E).
            code (Tensor): Global features, shape (B, E).
        """
        if len(code) < 2:
            raise MMDASError('G2LContrastiveLoss contrasts the clouds of a '
                             'batch; raise `batch_size` to 2 or more.')
        # Not `cross_entropy`, whose mean over points raises on a GPU in
        # deterministic mode.
        own = [(self.scale * ops.cosines(x, code).mT).log_softmax(1)
               .diagonal().mean() for x in levels]
        return -self.loss_weight * torch.stack(own).mean()
