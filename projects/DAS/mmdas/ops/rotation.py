"""Turn points about the origin."""
import math

import torch
from torch import Tensor

from .precision import full_precision

_HEADINGS = 24  # Those that are tried in a quarter turn.
_SOFTNESS = 0.05  # In radii; a stray point then moves a wall less than a face.


def rotate(points: Tensor, quaternion: Tensor) -> Tensor:
    """Turn points (B, N, 3) by unit quaternions (B, N or 1, 4), real first."""
    real, axis = quaternion[..., :1], quaternion[..., 1:]
    turn = 2 * torch.linalg.cross(axis, points)
    return points + real * turn + torch.linalg.cross(axis, turn)


@torch.no_grad()
def _own_axes(xyz: Tensor) -> Tensor:
    """Give the new x and y axes of clouds (B, N, 3) as columns, (B, 2, 2)."""
    xyz = xyz - xyz.mean(1, keepdim=True)
    radius = xyz.norm(dim=-1, keepdim=True).amax(1, keepdim=True)
    floor = xyz[..., :2] / (_SOFTNESS * radius.clamp(min=1e-12))
    angles = torch.arange(4 * _HEADINGS, dtype=xyz.dtype, device=xyz.device)
    angles = angles * (math.pi / 2 / _HEADINGS)
    ways = torch.stack([angles.cos(), angles.sin()], dim=1)
    walls = (floor @ ways.T).logsumexp(1)
    widths = walls.view(-1, 2, 2, _HEADINGS).sum(1)
    tightest = widths.sum(1).argmin(1, keepdim=True)
    crosswise = (widths[:, 1] > widths[:, 0]).long().gather(1, tightest)
    long_side = (tightest + _HEADINGS * crosswise)[:, 0]
    axes = torch.stack([ways[long_side], ways[long_side + _HEADINGS]], dim=2)
    lean = (floor @ axes[..., 1:] * xyz[..., 2:]).sum(1, keepdim=True)
    return torch.where(lean < 0, -axes, axes)


@full_precision
def square_up(points: Tensor) -> Tensor:
    """Turn clouds (B, N, C) about z to a heading that their shapes decide.

    The upright box of least perimeter around each cloud then has its long
    side along x, and the cloud leans towards +y. Nothing is mirrored, because
    left and right may be different classes.
    """
    turned = points[..., :2] @ _own_axes(points[..., :3])
    return torch.cat([turned, points[..., 2:]], dim=-1)
