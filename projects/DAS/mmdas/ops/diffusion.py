"""Spread values over the graph of similar feature vectors."""
import torch
import torch.nn.functional as F
from torch import Tensor

_DIRECTIONS = 64  # Principal directions of the features that are compared.
_ROUNDS = 30
_BLOCK = 1 << 23  # Products held at once.


def half_whitened(features: Tensor) -> Tensor:
    """Map (m, D) to unit vectors along the main principal directions.

    Each direction keeps the root of its spread. Otherwise the few that carry
    a model's own answers would decide every neighbour.
    """
    centred = (features - features.mean(0)).double()
    variances, directions = torch.linalg.eigh(centred.T @ centred)
    variances = variances.clamp(min=1e-6 * float(variances[-1]) + 1e-30)
    scaled = (directions / variances**0.25)[:, -_DIRECTIONS:]
    return F.normalize(centred @ scaled).float()


def most_similar(queries: Tensor, keys: Tensor, k: int) -> Tensor:
    """Find the k of keys (s, D) with the largest products with each of
    queries (m, D), as indices (m, k)."""
    return torch.cat([(block @ keys.T).topk(min(k, len(keys))).indices
                      for block in queries.split(max(1, _BLOCK // len(keys)))])


def diffuse(values: Tensor, features: Tensor, k: int, share: float) -> Tensor:
    """Smooth values (m, C) over the graph of each row's k nearest rows.

    This approaches the q with ``q = (1 − share) · values + share · Aq``,
    where A averages over a row's links, which count in both directions.
    Rows are compared by their :func:`half_whitened` features (m, D).
    """
    unit = half_whitened(features)
    nearest = most_similar(unit, unit, k)
    rows = torch.arange(len(unit)).repeat_interleave(nearest.size(1))
    start = torch.cat([rows, nearest.flatten()])
    end = torch.cat([nearest.flatten(), rows])
    links = start.bincount()[:, None]
    smooth = values
    for _ in range(_ROUNDS):
        around = torch.zeros_like(values).index_add_(0, start, smooth[end])
        smooth = values.lerp(around / links, share)
    return smooth
