"""A corruption that changes a cloud as another sensor, maker or pose might."""
from dataclasses import replace

import torch
import torch.nn.functional as F
from mmdet3d.registry import MODELS
from torch import Tensor, nn

from .. import ops
from .objectives import View

_JOINTS = 3
_JOINT_WIDTH = 0.15  # In radii, as is the next.
_SHAKE = 0.02


def _centre_and_radius(points: Tensor) -> tuple[Tensor, Tensor]:
    centre = points.mean(1, keepdim=True)
    radius = (points - centre).norm(dim=-1, keepdim=True).amax(1, keepdim=True)
    return centre, radius.clamp(min=1e-12)


def _bend(points: Tensor, limit: float) -> Tensor:
    """Swing what lies beyond a random point about it, by up to ``limit``."""
    joint = ops.take(points, ops.random_points(points, 1))
    outward = F.normalize(joint + 0.2 * torch.randn_like(joint), dim=-1)
    beyond = ((points - joint) * outward).sum(-1, keepdim=True) / _JOINT_WIDTH
    half = limit / 2 * torch.rand_like(joint[..., :1]) * beyond.clamp(0, 1)
    axis = F.normalize(torch.randn_like(joint), dim=-1)
    return joint + ops.rotate(
        points - joint, torch.cat([half.cos(), half.sin() * axis], dim=-1))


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
    """Cut, bend, stretch and blur each cloud, by amounts drawn for it alone.

    The result has the centre, the radius and the number of points of the
    original, as a prepared scan of it would. Points keep their labels.

    Args:
        cut (float): The largest share of the points that a plane cuts off.
            Shaken copies of the others take their place.
        bend (float): The largest angle at each of three joints, in radians.
        stretch (float): Each axis is scaled by 1 ± up to this.
        noise (float): The largest standard deviation of the noise, in radii.
    """

    def __init__(self, cut: float = 0.35, bend: float = 0.0,
                 stretch: float = 0.3, noise: float = 0.02) -> None:
        super().__init__()
        self.cut, self.bend = cut, bend
        self.stretch, self.noise = stretch, noise

    def forward(self, view: View) -> View:
        centre, radius = _centre_and_radius(view.points)
        rows, repeated = _cut(view.points, self.cut)
        view = view.keep(rows)
        x = (view.points - centre) / radius
        for _ in range(_JOINTS if self.bend else 0):
            x = _bend(x, self.bend)
        x = x * (1 + self.stretch * (2 * torch.rand_like(centre) - 1))
        sigma = (self.noise * torch.rand_like(radius) +
                 _SHAKE * repeated[..., None])
        x = x + sigma * torch.randn_like(x)
        middle, extent = _centre_and_radius(x)
        return replace(view, points=centre + (x - middle) * (radius / extent))
