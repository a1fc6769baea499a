"""Plain-torch bodies of the primitives, for any device and for export."""
import torch
from torch import Tensor

_BLOCK = 1 << 26  # Distances held at once, which keeps memory linear.


def take(x: Tensor, index: Tensor) -> Tensor:
    """Pick rows in each cloud: ``out[b, ...] = x[b, index[b, ...]]``.

    Args:
        x (Tensor): Shape (B, N) or (B, N, C).
        index (Tensor): Indices into N, shape (B, ...).
    """
    first = torch.arange(x.size(0), device=x.device) * x.size(1)
    rows = index.flatten(1) + first[:, None]
    out = x.flatten(0, 1).index_select(0, rows.flatten())
    return out.view(index.shape + x.shape[2:])


def random_points(x: Tensor, count: int) -> Tensor:
    """Choose distinct points of x (B, N, ...) at random, as (B, count)."""
    return torch.rand(x.shape[:2], device=x.device).topk(count).indices


def _query_blocks(queries: Tensor, points: Tensor) -> tuple[Tensor, ...]:
    if torch.jit.is_tracing():
        return (queries, )
    return queries.split(max(1, _BLOCK // points.shape[:2].numel()), dim=1)


def _closeness(queries: Tensor, points: Tensor) -> Tensor:
    """Scores (B, M, N) that fall as the distance from each query grows."""
    return (queries @ points.transpose(1, 2) -
            0.5 * points.square().sum(-1)[:, None])


def knn(x: Tensor, k: int) -> Tensor:
    return torch.cat([
        _closeness(block, x).topk(k, sorted=False).indices
        for block in _query_blocks(x, x)
    ], 1)


def gather_max(x: Tensor, index: Tensor) -> Tensor:
    if not x.requires_grad:
        return take(x, index).amax(2)
    # Only the winners are differentiated, so no edge tensor is kept.
    with torch.no_grad():
        winner = index.gather(2, take(x, index).argmax(2))
    return x.gather(1, winner.long())


def gather_sum(x: Tensor, index: Tensor) -> Tensor:
    return take(x, index).sum(2)


def scatter_sum(x: Tensor, index: Tensor) -> Tensor:
    rows = index.long().flatten(1)[..., None].expand(-1, -1, x.size(2))
    values = x.repeat_interleave(index.size(2), dim=1)
    return torch.zeros_like(x).scatter_add_(1, rows, values)


def argmax_points(x: Tensor) -> Tensor:
    return x.argmax(1)


def pick_linear(x: Tensor, weight: Tensor, index: Tensor) -> Tensor:
    return (take(x, index) * weight).sum(-1)


def nearest(queries: Tensor, points: Tensor) -> Tensor:
    centre = points.mean(1, keepdim=True)
    return torch.cat([
        _closeness(block - centre, points - centre).argmax(-1)
        for block in _query_blocks(queries, points)
    ], 1)


def farthest_points(points: Tensor, count: int, start: Tensor) -> Tensor:
    chosen = [start[:, None]]
    gap = torch.full_like(points[..., 0], torch.inf)
    for _ in range(count - 1):
        distance = (points - take(points, chosen[-1])).square().sum(-1)
        gap = torch.minimum(gap, distance).scatter_(1, chosen[-1], -1)
        chosen.append(gap.argmax(1, keepdim=True))
    return torch.cat(chosen, 1)
