"""The Chamfer distance between clouds."""
import torch
from torch import Tensor

from .plain import take
from .precision import full_precision
from .primitives import nearest


def nearest_squared(queries: Tensor, points: Tensor) -> Tensor:
    """Give each query's squared distance to its nearest point, (B, M).

    Neighbours are found without gradient; only the matched pairs are
    differentiated.
    """
    return (queries - take(points, nearest(queries, points))).square().sum(-1)


@full_precision
def chamfer_distance(x: Tensor, y: Tensor) -> Tensor:
    """Sum the mean distances from x to y and from y to x.

    A distance is √(d² + 1e-6), which stays differentiable at 0.

    Args:
        x (Tensor): Shape (B, N, 3).
        y (Tensor): Shape (B, M, 3).

    Returns:
        Tensor: One value per cloud, shape (B,).
    """
    return ((nearest_squared(x, y) + 1e-6).sqrt().mean(1) +
            (nearest_squared(y, x) + 1e-6).sqrt().mean(1))


@full_precision
def masked_chamfer_distance(x: Tensor, y: Tensor, mask: Tensor) -> Tensor:
    """Sum both mean *squared* distances between the masked points.

    Args:
        x (Tensor): Shape (B, N, 3).
        y (Tensor): Shape (B, N, 3).
        mask (Tensor): Shape (B, N), with at least one point in each cloud.

    Returns:
        Tensor: One value per cloud, shape (B,).
    """
    # Copies of a masked point, in place of the others, change no distance.
    own = torch.arange(mask.size(1), device=mask.device)
    index = torch.where(mask, own, mask.byte().argmax(1, keepdim=True))
    x, y = take(x, index), take(y, index)
    both = nearest_squared(x, y) + nearest_squared(y, x)
    return (both * mask).sum(1) / mask.sum(1)
