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


def similar_links(features: Tensor, k: int) -> Tensor:
    """Link each row of (m, D) with its k nearest rows, itself included, by
    their :func:`half_whitened` features.

    Returns:
        Tensor: Starts and ends, shape (2, 2mk); each link goes both ways.
    """
    unit = half_whitened(features)
    nearest = most_similar(unit, unit, k)
    rows = torch.arange(len(unit)).repeat_interleave(nearest.size(1))
    links = torch.stack([rows, nearest.flatten()])
    return torch.cat([links, links.flip(0)], dim=1)


def diffuse(values: Tensor, links: Tensor, share: float) -> Tensor:
    """Smooth values (m, C) over a graph from :func:`similar_links`.

    This approaches the q with ``q = (1 − share) · values + share · Aq``,
    where A averages over a row's links.
    """
    start, end = links
    counts = start.bincount()[:, None]
    smooth = values
    for _ in range(_ROUNDS):
        around = torch.zeros_like(values).index_add_(0, start, smooth[end])
        smooth = values.lerp(around / counts, share)
    return smooth
