"""The backbone for scenes: a small sparse U-Net on voxels, with adapters."""
from collections.abc import Sequence
from itertools import pairwise

import torch
from mmdet3d.registry import MODELS
from torch import Tensor, nn

from ... import ops
from ...ops.voxels import OFFSET_CHANNELS, SHAPE_CHANNELS, Voxels
from ..layers import Adapter, Dense, Linear
from .base import AdaptedBackbone


class _Block(nn.Module):
    """A depthwise 3 × 3 × 3 convolution and an MLP, added to their input."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.kernel = nn.Parameter(torch.randn(27, channels) / 9)
        self.mix = Dense(channels, channels, slope=0)
        self.out = Linear(channels, channels)

    def forward(self, x: Tensor, voxels: Voxels) -> Tensor:
        # Scaled, so that sparse and dense parts of a scene look more alike.
        counts = voxels.links[0].diff()[:, None]
        around = ops.link_sum(x, self.kernel, voxels.links) * counts.rsqrt()
        return x + self.out(self.mix(around[None])[0])


@MODELS.register_module()
class VoxelUNet(AdaptedBackbone):
    """A U-Net on sparse voxel grids, for scenes of any size with z up.

    Each level is told how its points lie: how flat, level, rough and thick
    they are. No coordinate enters, so nothing depends on where a crop begins.

    Args:
        in_channels (int): Channels of each input point, xyz first.
        grid (float): The width of the finest voxels, in the points' unit.
        channels (Sequence[int]): The width of the points' features, and then
            of each level's. Voxels double from one to the next.
        adapter_channels (int): The adapters' bottleneck; 0 builds none.
        init_cfg (dict, optional): How to initialise the weights.
    """

    varies = True  # The number of voxels does.

    def __init__(self,
                 in_channels: int = 3,
                 grid: float = 0.2,
                 channels: Sequence[int] = (32, 32, 48, 64, 64),
                 adapter_channels: int = 16,
                 init_cfg: dict | None = None) -> None:
        super().__init__(in_channels, channels[:1], channels[0], init_cfg)
        self.grid, first = grid, channels[0]
        self.stem = Dense(in_channels - 3 + OFFSET_CHANNELS + SHAPE_CHANNELS,
                          first, slope=0)
        self.downs = nn.ModuleList(
            Dense(below + OFFSET_CHANNELS, above, slope=0)
            for below, above in pairwise(channels))
        self.shapes = nn.ModuleList(
            Linear(SHAPE_CHANNELS, width) for width in channels[1:])
        self.encoders = nn.ModuleList(map(_Block, channels[1:]))
        self.decoders = nn.ModuleList(map(_Block, channels[1:]))
        self.ups = nn.ModuleList(
            Linear(above, below) for below, above in pairwise(channels))
        self.last = Dense(first, first, slope=0)
        self.adapters = nn.ModuleList(
            Adapter(width, adapter_channels, width)
            for width in channels if adapter_channels)
        # A batch has few crops, which differ widely.
        for module in self.modules():
            if isinstance(module, Dense):
                module.norm.momentum = 0.03

    def forward(self, points: Tensor) -> dict:
        """Extract features from scenes or crops of shape (B, N, C).

        Returns:
            dict: ``gf_points``, the input and each point's features; those
            are also ``fa_points``, which mmdet3d's ``DGCNNHead`` reads.
        """
        finest, *levels = ops.voxel_pyramid(points[..., :3], self.grid,
                                            len(self.downs) + 1)
        x = self.stem(torch.cat([
            points.flatten(0, 1)[:, 3:], finest.offsets,
            finest.spread(finest.shapes)], 1)[None])[0]
        # The points go straight to the second grid.
        levels[0] = levels[0]._replace(
            owners=finest.spread(levels[0].owners),
            offsets=finest.spread(levels[0].offsets),
            sizes=levels[0].sizes * levels[0].pool(finest.sizes))
        skips = []
        for i, voxels in enumerate(levels):
            skips.append(x)
            x = self.downs[i](torch.cat([x, voxels.offsets], 1)[None])[0]
            x = voxels.pool(x) + self.shapes[i](voxels.shapes)
            x = self._adapted(i + 1, x, self.encoders[i](x, voxels))
        for i, voxels in reversed(list(enumerate(levels))):
            x = skips[i] + voxels.spread(
                self.ups[i](self.decoders[i](x, voxels)))
        x = x.view(*points.shape[:2], -1)
        x = self._adapted(0, x, self.last(x))
        return dict(gf_points=[points, x], fa_points=x)
