"""The Chamfer distance between clouds."""
from torch import Tensor

from .plain import take
from .precision import full_precision
from .primitives import nearest


@full_precision
def chamfer_distance(x: Tensor, y: Tensor) -> Tensor:
    """Sum the mean distances from x to y and from y to x.

    A distance is √(d² + 1e-6), which stays differentiable at 0. Neighbours
    are found without gradient; only the matched pairs are differentiated.

    Args:
        x (Tensor): Shape (B, N, 3).
        y (Tensor): Shape (B, M, 3).

    Returns:
        Tensor: One value per cloud, shape (B,).
    """

    def one_way(queries: Tensor, points: Tensor) -> Tensor:
        offsets = queries - take(points, nearest(queries, points))
        return (offsets.square().sum(-1) + 1e-6).sqrt().mean(1)

    return one_way(x, y) + one_way(y, x)
