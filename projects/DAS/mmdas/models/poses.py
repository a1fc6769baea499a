"""Give clouds in the unit ball new poses, with no skeleton."""
import torch
import torch.nn.functional as F
from torch import Tensor

from .. import ops
from .view import View

_JOINTS, _LIMBS = 3, 5
# Lengths, in radii.
_JOINT_WIDTH = 0.15
_SHORTEST_LIMB, _LONGEST_LIMB = 0.15, 0.9
_THIN = 0.11


def _turn(view: View, joint: Tensor, limits: Tensor) -> View:
    """Turn points about a random axis through a joint (B, 1, 3), each by the
    same random share of its limit (B, N, 1)."""
    half = limits / 2 * torch.rand_like(joint[..., :1])
    axis = F.normalize(torch.randn_like(joint), dim=-1)
    return view.turned(torch.cat([half.cos(), half.sin() * axis], -1), joint)


def tilt(view: View, limit: float) -> View:
    """Turn the whole about the origin, by up to ``limit`` radians."""
    origin = torch.zeros_like(view.points[:, :1])
    return _turn(view, origin, origin[..., :1] + limit)


def bend(view: View, limit: float) -> View:
    """Turn all that lies beyond a random plane, by up to ``limit`` radians,
    three times."""
    for _ in range(_JOINTS):
        points = view.points
        joint = ops.take(points, ops.random_points(points, 1))
        outward = F.normalize(joint + 0.2 * torch.randn_like(joint), dim=-1)
        beyond = ((points - joint) * outward).sum(-1, keepdim=True)
        view = _turn(view, joint, limit * (beyond / _JOINT_WIDTH).clamp(0, 1))
    return view


def swing(view: View, limit: float) -> View:
    """Turn a random length of each of five limbs, by up to ``limit`` radians.

    A limb is what lies within that length of an outermost point, along the
    surface, so one leg moves without the other. A thick joint turns less.
    """
    points = view.points
    tips = ops.farthest_points(points, _LIMBS,
                               points.square().sum(-1).argmax(1))
    for path in ops.path_lengths(points, tips).split(1, dim=-1):
        length = torch.empty_like(path[:, :1]).uniform_(
            _SHORTEST_LIMB, _LONGEST_LIMB)
        inside = (length - path) / (0.4 * _JOINT_WIDTH)
        ring = F.normalize((-inside.square() / 2).exp() + 1e-9, p=1)
        joint = (ring * view.points).sum(1, keepdim=True)
        thickness = (ring * (view.points - joint).square()).sum(
            (1, 2), keepdim=True).sqrt()
        view = _turn(view, joint, limit * ((inside + 1) / 2).clamp(0, 1) *
                     _THIN / thickness.clamp(min=_THIN))
    return view
