"""The PointNet backbone, with adapters."""
from collections.abc import Sequence

from mmdet3d.registry import MODELS
from torch import Tensor

from ..edge_conv import Embedding
from ..layers import mlp
from .base import AdaptedBackbone


@MODELS.register_module()
class PointNet(AdaptedBackbone):
    """PointNet (Qi et al., 2017) without its T-Nets: ``max_i MLP(x_i)``.

    Each hidden layer is a level, and has an adapter beside it.

    Args:
        in_channels (int): Channels of each input point.
        channels (Sequence[int]): Each level's width.
        global_channels (int): Width of the global feature.
        adapter_channels (int): The adapters' bottleneck; 0 builds none.
        init_cfg (dict, optional): How to initialise the weights.
    """

    def __init__(self,
                 in_channels: int = 3,
                 channels: Sequence[int] = (64, 64, 64, 128),
                 global_channels: int = 1024,
                 adapter_channels: int = 32,
                 init_cfg: dict | None = None) -> None:
        super().__init__(in_channels, channels, global_channels, init_cfg)
        self.layers = mlp([in_channels, *channels], slope=0)
        self.embedding = Embedding([channels[-1], global_channels], slope=0)
        self._build_adapters([in_channels, *channels], adapter_channels)

    def forward(self, points: Tensor) -> dict:
        """Extract features from clouds of shape (B, N, C).

        Returns:
            dict: ``gf_points``, the input and then each level (B, N, Cₗ), and
            ``global_feat`` (B, D).
        """
        x, levels = points, []
        for level, layer in enumerate(self.layers):
            x = self._adapted(level, x, layer(x))
            levels.append(x)
        return dict(gf_points=[points, *levels],
                    global_feat=self.embedding(x, self._adapter(-1)))
