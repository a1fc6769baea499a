"""A corruption that changes a cloud as another sensor, maker or pose might."""
from dataclasses import replace

import torch
from mmdet3d.registry import MODELS
from torch import Tensor, nn

from .. import ops
from . import poses
from .view import View

_SHAKE = 0.02  # In radii.


def _cut(points: Tensor, limit: float) -> tuple[Tensor, Tensor]:
    """Choose N rows from one side of a random plane, and mark the repeats."""
    height = (points * torch.randn_like(points[:, :1])).sum(-1)
    count = height.size(1)
    kept = (count * (1 - limit * torch.rand_like(height[:, :1]))).ceil()
    rank = torch.arange(count, device=height.device)
    repeated = rank >= kept
    rank = torch.where(repeated, torch.rand_like(height) * (kept - 1), rank)
    return height.argsort(1).gather(1, rank.round().long()), repeated


@MODELS.register_module()
class StrongView(nn.Module):
    """Cut, pose, stretch and blur each cloud, by amounts drawn for it alone.

    The result has the centre, the radius and the number of points of the
    original, as a prepared scan of it would. Points keep their labels.

    Args:
        cut (float): The largest share of the points that a plane cuts off.
            Shaken copies of the others take their place.
        bend (float): The largest angle at each of three joints, in radians.
        swing (float): The largest angle of each of five limbs, in radians.
        tilt (float): The largest angle of the whole, in radians.
        stretch (float): Each axis is scaled by 1 ± up to this.
        noise (float): The largest standard deviation of the noise, in radii.
        keep_size (bool): Leave a cut cloud as small as it has become.
    """

    def __init__(self, cut: float = 0.35, bend: float = 0.0,
                 swing: float = 0.0, tilt: float = 0.0, stretch: float = 0.3,
                 noise: float = 0.02, keep_size: bool = False) -> None:
        super().__init__()
        self.cut, self.bend, self.swing = cut, bend, swing
        self.tilt, self.stretch, self.noise = tilt, stretch, noise
        self.keep_size = keep_size

    def forward(self, view: View) -> View:
        centre, radius = ops.centre_and_radius(view.points)
        rows, repeated = _cut(view.points, self.cut)
        view = view.keep(rows)
        view = replace(view, points=(view.points - centre) / radius)
        if self.tilt:
            view = poses.tilt(view, self.tilt)
        if self.swing:
            view = poses.swing(view, self.swing)
        if self.bend:
            view = poses.bend(view, self.bend)
        view = view.stretched(
            1 + self.stretch * (2 * torch.rand_like(centre) - 1))
        sigma = (self.noise * torch.rand_like(radius) +
                 _SHAKE * repeated[..., None])
        x = view.points + sigma * torch.randn_like(view.points)
        middle, extent = ops.centre_and_radius(x)
        scale = radius if self.keep_size else radius / extent
        return replace(view, points=centre + (x - middle) * scale)
