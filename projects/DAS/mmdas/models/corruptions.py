"""Corruptions: changes to a batch that give objectives something to learn.

Each maps a ``View`` to a new one, and records what it did under ``truth``.
Clouds are taken to lie in the unit ball.
"""
import math
from dataclasses import replace

import torch
from mmdet3d.registry import MODELS
from torch import Tensor, nn

from .. import ops
from .view import View

SIDE = 3  # Cells along each axis of [−1, 1]³.


def cell_ids(points: Tensor) -> Tensor:
    """Give each point's cell, ``9·ix + 3·iy + iz``."""
    index = ((points + 1) * (SIDE / 2)).floor().clamp(0, SIDE - 1).long()
    return (index[..., 0] * SIDE + index[..., 1]) * SIDE + index[..., 2]


def cell_centres(ids: Tensor) -> Tensor:
    """Give the centres of cells, with a last axis of 3."""
    index = torch.stack([ids // SIDE**2, ids // SIDE % SIDE, ids % SIDE], -1)
    return (index + 0.5) * (2 / SIDE) - 1


def _pick_crowded(counts: Tensor, minimum: float) -> Tensor:
    """Pick in each row a random entry ≥ minimum, or else the largest."""
    lots = torch.where(counts >= minimum, minimum + torch.rand_like(counts),
                       counts)
    return lots.argmax(1)


def _collapse(view: View, mask: Tensor, centres: Tensor,
              **truth: Tensor) -> View:
    """Replace the masked points by draws from N(centre, 0.001·I)."""
    blob = centres + math.sqrt(0.001) * torch.randn_like(view.points)
    return replace(
        view, points=torch.where(mask[..., None], blob, view.points),
        truth=dict(clean=view.points, mask=mask, **truth))


@MODELS.register_module()
class CellDeformation(nn.Module):
    """Collapse the points of a random cell onto its centre (DefRec).

    Truth: ``clean`` (B, N, 3), ``mask`` (B, N) and ``cell`` (B,).

    Args:
        min_share (float): The share of the points that a cell must hold.
    """

    def __init__(self, min_share: float = 40 / 1024) -> None:
        super().__init__()
        self.min_share = min_share

    def forward(self, view: View) -> View:
        ids = cell_ids(view.points)
        cells = torch.arange(SIDE**3, device=ids.device)
        counts = (ids[..., None] == cells).sum(1).float()
        cell = _pick_crowded(counts, self.min_share * ids.size(1))
        return _collapse(view, ids == cell[:, None],
                         cell_centres(cell)[:, None], cell=cell)


@MODELS.register_module()
class BallDeformation(nn.Module):
    """Collapse a ball onto the point at its centre (DefRec, for parts).

    Truth: ``clean`` (B, N, 3) and ``mask`` (B, N).

    Args:
        radius (float): The ball's radius.
        min_share (float): The share of the points that a ball must hold.
    """

    def __init__(self, radius: float = 0.5,
                 min_share: float = 20 / 2048) -> None:
        super().__init__()
        self.radius, self.min_share = radius, min_share

    def forward(self, view: View) -> View:
        counts = ops.count_within(view.points, self.radius)
        index = _pick_crowded(counts, self.min_share * counts.size(1))
        centres = ops.take(view.points, index[:, None])
        mask = (view.points - centres).norm(dim=-1) <= self.radius
        return _collapse(view, mask, centres)


@MODELS.register_module()
class PatchFlattening(nn.Module):
    """Flatten the points nearest a random one along a random axis (GLRV).

    Truth: ``clean`` (B, N, 3) and ``mask`` (B, N).

    Args:
        share (float): The share of the points in the patch.
    """

    def __init__(self, share: float = 1 / 8) -> None:
        super().__init__()
        self.share = share

    def forward(self, view: View) -> View:
        points = view.points
        count = max(1, int(points.size(1) * self.share))
        centres = ops.take(points, ops.random_points(points, 1))
        distances = (points - centres).norm(dim=-1)
        patch = distances.topk(count, largest=False).indices
        mask = torch.zeros_like(distances, dtype=torch.bool)
        mask.scatter_(1, patch, True)
        draw = torch.rand_like(points[:, :1])
        axis = draw == draw.amax(-1, keepdim=True)
        flat = torch.where(mask[..., None] & axis,
                           ops.take(points, patch).mean(1, True), points)
        return replace(view, points=flat, truth=dict(clean=points, mask=mask))


@MODELS.register_module()
class CellShuffle(nn.Module):
    """Move each cell's points to another cell's place (RS).

    Truth: each point's original ``cell`` (B, N).
    """

    def forward(self, view: View) -> View:
        ids = cell_ids(view.points)
        places = torch.rand(len(ids), SIDE**3, device=ids.device).argsort(1)
        shift = cell_centres(places.gather(1, ids)) - cell_centres(ids)
        return replace(view, points=view.points + shift, truth=dict(cell=ids))


@MODELS.register_module()
class AxisScaling(nn.Module):
    """Stretch each axis by a factor from U[1 − spread, 1 + spread] (GLRV).

    Truth: the ``factors`` (B, 3).
    """

    def __init__(self, spread: float = 0.5) -> None:
        super().__init__()
        self.spread = spread

    def forward(self, view: View) -> View:
        factors = torch.empty_like(view.points[:, 0]).uniform_(
            1 - self.spread, 1 + self.spread)
        return replace(view.stretched(factors[:, None]),
                       truth=dict(factors=factors))


@MODELS.register_module()
class SpacingJitter(nn.Module):
    """Jitter each coordinate by up to the point's spacing (GAI): the
    distance to the nearest point that is more than ``floor`` away."""

    def __init__(self, floor: float = 0.01) -> None:
        super().__init__()
        self.floor = floor

    @torch.no_grad()
    def forward(self, view: View) -> View:
        distances = ops.neighbour_distances(view.points,
                                            min(16, view.points.size(1)))
        spacing = distances.masked_fill(distances <= self.floor, torch.inf)
        spacing = spacing.amin(-1, keepdim=True).nan_to_num(posinf=self.floor)
        noise = torch.empty_like(view.points).uniform_(-1, 1)
        return replace(view, points=view.points + spacing * noise)


@MODELS.register_module()
class Subsampling(nn.Module):
    """Keep a share of the points, at random or by farthest point sampling."""

    def __init__(self, share: float = 0.81, farthest: bool = False) -> None:
        super().__init__()
        self.share, self.farthest = share, farthest

    def forward(self, view: View) -> View:
        choose = ops.farthest_points if self.farthest else ops.random_points
        return view.keep(
            choose(view.points, int(view.points.size(1) * self.share)))


def _two_shares(view: View) -> tuple[float, View, View]:
    """Draw λ from U[0, 1]; sample round(λN) points, and the rest anew."""
    share, count = float(torch.rand(())), view.points.size(1)
    first, second = (
        view.keep(ops.farthest_points(view.points, max(n, 1))[:, :n])
        for n in (round(share * count), count - round(share * count)))
    return share, first, second


@MODELS.register_module()
class PointMixup(nn.Module):
    """Join a share λ of each cloud with 1 − λ of another (DefRec's PCM).

    Points keep their own labels. For clouds, the truth has ``share`` and the
    ``partner_labels`` (B,).
    """

    varies = True

    def forward(self, view: View) -> View:
        share, first, second = _two_shares(view)
        partner = torch.randperm(len(view.points), device=view.points.device)
        mixed = first.joined(second, partner)
        assert view.labels is not None
        if mixed.labels is not view.labels:  # They went with their points.
            return mixed
        return replace(mixed, truth=dict(share=torch.tensor(share),
                                         partner_labels=view.labels[partner]))


@MODELS.register_module()
class RotationMixup(nn.Module):
    """Join two samples of a cloud, turned about x and about y (GAST).

    Truth: the first's ``share``, and the quarter ``turns`` (B, 2).
    """

    varies = True

    def forward(self, view: View) -> View:
        share, first, second = _two_shares(view)
        turns = torch.randint(4, (len(view.points), 2),
                              device=view.points.device)
        half = turns[:, None] * (math.pi / 4)
        cos, sin, zero = half.cos(), half.sin(), torch.zeros_like(half[..., 0])
        about_x = torch.stack([cos[..., 0], sin[..., 0], zero, zero], dim=-1)
        about_y = torch.stack([cos[..., 1], zero, sin[..., 1], zero], dim=-1)
        return replace(first.turned(about_x).joined(second.turned(about_y)),
                       truth=dict(share=torch.tensor(share), turns=turns))
