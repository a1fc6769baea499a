"""Notice, without labels, that two domains stand on different axes.

A small forest learns to tell the clouds of one domain from the same clouds
tipped over, and is then asked which way up the other domain looks upright.
"""
import numpy as np
import torch

from .. import ops
from .domain import Domain
from .preprocess import UP_AXES

_AXES = [up for up in UP_AXES if up != 'none']
_CLOUDS, _POINTS, _BINS = 300, 256, 5
_FEWEST_CLOUDS = 10
_PLAINLY = 1.35  # How many times more upright another axis must look.


def _soft_bins(x: np.ndarray) -> np.ndarray:
    """Share values from 0 to 1 between neighbouring bins, on a new axis."""
    return np.maximum(0, 1 - np.abs(x[..., None] * (_BINS - 1) - range(_BINS)))


def _describe(points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """Describe clouds (n, N, 3) by what no turn about z changes."""
    z = points[..., 2]
    height = _soft_bins((z - z.min(1, keepdims=True)) /
                        (np.ptp(z, axis=1, keepdims=True) + 1e-6))
    reach = _soft_bins(np.hypot(points[..., 0], points[..., 1]))
    tilt = _soft_bins(np.abs(normals[..., 2]))
    spread = points.transpose(0, 2, 1) @ points / points.shape[1]
    return np.column_stack([
        *((height.transpose(0, 2, 1) @ x).reshape(len(z), -1) / z.shape[1]
          for x in (reach, tilt)),
        tilt.mean(1), np.linalg.eigvalsh(spread[:, :2, :2]), spread[:, 2, 2],
        np.hypot(spread[:, 0, 2], spread[:, 1, 2]), z.min(1), z.max(1)
    ])


def _each_way_up(domain: Domain) -> list[np.ndarray]:
    """Describe a sample of a domain once for each axis taken as up."""
    rng = np.random.default_rng(0)
    clouds = domain.store.fixed('xyz', rng.permutation(domain.rows)[:_CLOUDS])
    clouds = np.array(clouds[:, rng.permutation(clouds.shape[1])[:_POINTS]])
    normals = ops.estimate_normals(
        torch.from_numpy(clouds), min(8, clouds.shape[1])).numpy()
    turns = (np.array(UP_AXES[up], np.float32).T for up in _AXES)
    return [_describe(clouds @ turn, normals @ turn) for turn in turns]


def uprightness(reference: Domain, other: Domain) -> dict[str, float]:
    """Give, for each up axis, how much ``other`` then stands as
    ``reference`` does, from 0 to 1."""
    from sklearn.ensemble import ExtraTreesClassifier

    examples = _each_way_up(reference)
    forest = ExtraTreesClassifier(60, min_samples_leaf=2, random_state=0)
    forest.fit(np.concatenate(examples),
               np.repeat([up == 'z' for up in _AXES], len(examples[0])))
    return {
        up: float(forest.predict_proba(clouds)[:, 1].mean())
        for up, clouds in zip(_AXES, _each_way_up(other), strict=True)
    }


def better_up_axis(reference: Domain,
                   other: Domain) -> tuple[float, str] | None:
    """If ``other`` looks plainly more upright on another axis, give by what
    factor, and the axis."""
    if min(len(reference), len(other)) < _FEWEST_CLOUDS:
        return None
    scores = uprightness(reference, other)
    best = max(scores, key=scores.__getitem__)
    factor = scores[best] / max(scores['z'], 1e-6)
    return (factor, best) if factor > _PLAINLY else None
