"""Spread values over the graph of similar feature vectors."""
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

_DIRECTIONS = 64  # Principal directions of the features that are compared.
_ROUNDS = 30
_EXACT, _PROBES = 20_000**2, 12  # The most pairs that are all compared.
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


def _roughly_most_similar(queries: Tensor, keys: Tensor, k: int) -> Tensor:
    """Search only the few clusters of keys that are nearest to each query."""
    import faiss

    width, cells = keys.size(1), int(2 * len(keys)**0.5)
    index = faiss.IndexIVFFlat(faiss.IndexFlatIP(width), width, cells,
                               faiss.METRIC_INNER_PRODUCT)
    index.cp.max_points_per_centroid = index.cp.min_points_per_centroid = 24
    index.nprobe = _PROBES
    index.train(keys.numpy())
    index.add(keys.numpy())
    found = torch.from_numpy(index.search(queries.numpy(), k)[1])
    return torch.where(found < 0, found[:, :1].clamp(min=0), found)


def most_similar(queries: Tensor, keys: Tensor, k: int) -> Tensor:
    """Find the k of keys (s, D) with the largest products with each of
    queries (m, D), as indices (m, k). Among many, they are approximate."""
    if len(queries) * len(keys) > _EXACT and len(keys) > 4000:
        return _roughly_most_similar(queries, keys, k)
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
    from scipy.sparse import csr_matrix

    start, end = links.numpy()
    shares = (share / np.bincount(start)[start]).astype(values.numpy().dtype)
    around = csr_matrix((shares, (start, end)), (len(values), len(values)))
    own = (1 - share) * (smooth := values.numpy())
    for _ in range(_ROUNDS):
        smooth = own + around @ smooth
    return torch.from_numpy(smooth)
