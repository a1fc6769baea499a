"""Local geometry of clouds (B, N, 3), as labels without gradient."""
import math
from collections.abc import Iterator

import torch
from torch import Tensor

from .plain import block_size, take
from .precision import full_precision
from .primitives import knn


def _squared_distance_blocks(points: Tensor) -> Iterator[Tensor]:
    """Yield all squared distances, a block of queries (B, M, N) at a time."""
    points = points - points.mean(1, keepdim=True)
    squares = points.square().sum(-1, keepdim=True)
    ones = torch.ones_like(squares)
    # |p − q|² as a single product.
    left = torch.cat([-2 * points, squares, ones], dim=-1)
    right = torch.cat([points, ones, squares], dim=-1).mT.contiguous()
    step = max(1, block_size(points) // points.shape[:2].numel())
    for queries in left.split(step, dim=1):
        yield queries @ right


@torch.no_grad()
@full_precision
def count_within(points: Tensor, radius: float | Tensor) -> Tensor:
    """Count the points within a radius of each, itself included: (B, N)."""
    return torch.cat([
        block.le_(radius**2).sum(-1)
        for block in _squared_distance_blocks(points)
    ], dim=1)


@torch.no_grad()
@full_precision
def neighbour_distances(points: Tensor, k: int) -> Tensor:
    """Give the distances to the k nearest points, (B, N, k), unordered and
    including each point's 0 to itself."""
    return (take(points, knn(points, k)) - points[:, :, None]).norm(dim=-1)


@torch.no_grad()
@full_precision
def path_lengths(points: Tensor, starts: Tensor, k: int = 6) -> Tensor:
    """Measure the way from each point to each of ``starts`` (B, S), in steps
    to one of the k nearest points.

    Returns:
        Tensor: Shape (B, N, S); infinite where √N steps do not get there.
    """
    nearest = knn(points, min(k, points.size(1)))
    steps = (take(points, nearest) - points[:, :, None]).norm(dim=-1)
    lengths = points.new_full((*points.shape[:2], starts.size(1)), math.inf)
    lengths.scatter_(1, starts[:, None], 0.0)
    for _ in range(math.isqrt(points.size(1))):
        around = (take(lengths, nearest) + steps[..., None]).amin(2)
        lengths = lengths.minimum(around)
    return lengths


@torch.no_grad()
@full_precision
def estimate_normals(points: Tensor, k: int) -> Tensor:
    """Give the direction of least spread among each point's k nearest.

    Returns:
        Tensor: Unit vectors of either sign, shape (B, N, 3).
    """
    patches = take(points, knn(points, k))
    patches = patches - patches.mean(2, keepdim=True)
    spread = (patches.mT @ patches).flatten(0, 1).permute(1, 2, 0).double()
    return _least_eigenvector(spread.contiguous()).T.to(points).view_as(points)


def _least_eigenvector(matrix: Tensor) -> Tensor:
    """Solve covariances (3, 3, n) side by side, giving (3, n).

    ``linalg.eigh`` would wait for a GPU. The adjugate has the wanted vector
    as its dominant one, which repeated squaring isolates.
    """

    def unit_trace(x: Tensor) -> Tensor:
        return x / x.diagonal().sum(-1).clamp(min=1e-300)

    # The ridge outweighs rounding, so collinear points have an adjugate too.
    ridge = 1e-5 * torch.eye(3, device=matrix.device)[..., None]
    rows = unit_trace(matrix) + ridge
    power = torch.linalg.cross(rows.roll(-1, 0), rows.roll(-2, 0), dim=1)
    for _ in range(10):
        power = unit_trace(power)
        power = (power[:, :, None] * power[None]).sum(1)
    longest = power.diagonal().argmax(-1)
    vector = power.gather(0, longest.expand(1, 3, -1))[0]
    return vector / vector.square().sum(0).sqrt()
