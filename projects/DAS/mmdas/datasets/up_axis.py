"""Notice, without labels, that two domains stand on different axes."""
import numpy as np

from .domain import Domain
from .preprocess import UP_AXES

_CLOUDS, _POINTS, _BINS = 300, 256, 6


def _profiles(clouds: np.ndarray, up: str) -> np.ndarray:
    """Describe clouds (n, N, 3) by what no turn about the up axis changes:
    a soft histogram of height and of distance from that axis."""
    points = clouds @ np.array(UP_AXES[up], np.float32).T

    def soft_bins(x: np.ndarray) -> np.ndarray:
        places = x[..., None] * (_BINS - 1) - np.arange(_BINS)
        return np.maximum(0, 1 - np.abs(places))

    height = soft_bins((points[..., 2] + 1) / 2)
    reach = soft_bins(np.hypot(points[..., 0], points[..., 1]))
    counts = height.transpose(0, 2, 1) @ reach / points.shape[1]
    return np.sqrt(counts.reshape(len(clouds), -1))


def _sample(domain: Domain) -> np.ndarray:
    """Draw clouds in the unit ball, whatever order their labels gave them."""
    rng = np.random.default_rng(0)
    rows = rng.permutation(domain.rows)[:_CLOUDS]
    clouds = np.asarray(domain.store.points[rows])
    return clouds[:, rng.permutation(clouds.shape[1])[:_POINTS]]


def mismatches(reference: Domain, other: Domain) -> dict[str, float]:
    """Measure, for each up axis of ``other``, how unlike ``reference`` it is.

    The measure is the mean distance from each cloud's profile to the nearest
    one in the other domain, relative to that with z up.
    """
    fixed, clouds = _profiles(_sample(reference), 'z'), _sample(other)
    gaps = {}
    for up in UP_AXES.keys() - {'none'}:
        distances = np.linalg.norm(
            fixed[:, None] - _profiles(clouds, up), axis=-1)
        gaps[up] = distances.min(0).mean() + distances.min(1).mean() + 1e-6
    return {up: float(gaps[up] / gaps['z']) for up in sorted(gaps)}


def better_up_axis(reference: Domain, other: Domain) -> str | None:
    """Give an up axis under which ``other`` fits plainly better, if any."""
    gaps = mismatches(reference, other)
    best = min(gaps, key=gaps.__getitem__)
    return best if gaps[best] < 0.85 else None
