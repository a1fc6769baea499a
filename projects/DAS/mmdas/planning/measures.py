"""Simple measures of whole clouds, by which a plan compares domains."""
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch

from .. import ops
from ..datasets.sampling import fresh_rows

_BINS = 5


class Sketches(NamedTuple):
    """Even samples of n clouds, centred and of unit spread.

    Attributes:
        points (np.ndarray): Shape (n, N, 3).
        normals (np.ndarray): Shape (n, N, 3), of either sign.
        spreads (np.ndarray): The root mean square that each was divided by.
    """
    points: np.ndarray
    normals: np.ndarray
    spreads: np.ndarray

    def turned(self, rotation: np.ndarray | list) -> 'Sketches':
        """Turn all by one rotation (3, 3), or each by its own (n, 3, 3)."""
        turn = np.swapaxes(np.asarray(rotation, np.float32), -1, -2)
        return Sketches(self.points @ turn, self.normals @ turn, self.spreads)


def sketch(clouds: Sequence[np.ndarray], count: int) -> Sketches:
    """Take ``count`` even points of each cloud (n, 3)."""
    rng = np.random.default_rng(0)
    points = np.stack([x[fresh_rows(x, count, rng)] for x in clouds])
    points = (points - points.mean(1, keepdims=True)).astype(np.float32)
    spreads = np.sqrt(np.square(points).sum(2).mean(1)).clip(min=1e-20)
    points /= spreads[:, None, None]
    normals = ops.estimate_normals(torch.from_numpy(points), min(8, count))
    return Sketches(points, normals.numpy(), spreads)


def _soft_bins(x: np.ndarray) -> np.ndarray:
    """Share values from 0 to 1 between neighbouring bins, on a new axis."""
    centres = np.arange(_BINS, dtype=np.float32)
    return np.maximum(0, 1 - np.abs(x[..., None] * (_BINS - 1) - centres))


def stance(clouds: Sketches) -> np.ndarray:
    """Describe how clouds stand, by what no turn about z changes."""
    points = clouds.points / 2
    z = points[..., 2]
    height = _soft_bins((z - z.min(1, keepdims=True)) /
                        (np.ptp(z, axis=1, keepdims=True) + 1e-6))
    reach = _soft_bins(np.hypot(points[..., 0], points[..., 1]))
    tilt = _soft_bins(np.abs(clouds.normals[..., 2]))
    spread = points.transpose(0, 2, 1) @ points / points.shape[1]
    facing = clouds.normals.transpose(0, 2, 1) @ clouds.normals / z.shape[1]
    return np.column_stack([
        *((height.transpose(0, 2, 1) @ x).reshape(len(z), -1) / z.shape[1]
          for x in (reach, tilt)),
        tilt.mean(1), np.linalg.eigvalsh(spread[:, :2, :2]), spread[:, 2, 2],
        *(np.hypot(x[:, 0, 2], x[:, 1, 2]) for x in (spread, facing)),
        z.min(1), z.max(1)
    ])


def shape(clouds: Sketches) -> np.ndarray:
    """Describe clouds by what no turn changes."""
    variances, axes = np.linalg.eigh(
        clouds.points.transpose(0, 2, 1) @ clouds.points)
    points, normals = clouds.points @ axes, clouds.normals @ axes
    reach = np.linalg.norm(points, axis=2) + 1e-6
    outward = (points * normals).sum(2) / reach
    distances = torch.cdist(torch.from_numpy(points), torch.from_numpy(points))
    gaps = distances.topk(2, largest=False).values[..., 1].mean(1).numpy()
    pairs = distances[:, ::8].flatten(1).numpy()
    return np.column_stack([
        np.sqrt(variances.clip(min=0) / points.shape[1]),
        np.ptp(points, axis=1), np.abs((points**3).mean(1)),
        np.abs((points * reach[..., None]**2).mean(1)),
        np.abs(normals).mean(1), gaps, reach.max(1),
        np.linalg.norm((normals * outward[..., None]).mean(1), axis=1),
        *(_soft_bins(x).mean(1)
          for x in (reach / 2, np.abs(outward), pairs / 3))
    ])


def everything(clouds: Sketches, sized: bool) -> np.ndarray:
    """Describe clouds by :func:`shape` and :func:`stance` and, if ``sized``,
    by their spread, height and reach."""
    points = clouds.points
    lengths = np.column_stack([
        np.ones(len(points)), np.ptp(points[..., 2], axis=1),
        points[..., 2].std(1), np.linalg.norm(points[..., :2], axis=2).max(1)])
    return np.column_stack([shape(clouds), stance(clouds), *(
        [lengths * clouds.spreads[:, None]] if sized else [])])


def spin(clouds: Sketches) -> float:
    """Tell how far the clouds share a heading about z, from 0 to 1."""
    (x, y, z), (u, v, w) = (np.moveaxis(a, 2, 0) for a in clouds[:2])
    place, facing = x + 1j * y, u + 1j * v
    harmonics = np.stack([facing**2, facing**4, facing * w, place**2,
                          place * z, place * np.abs(place)**2]).mean(2)
    strengths = np.sqrt(np.square(np.abs(harmonics)).mean(1)) + 1e-9
    return float((np.abs(harmonics.mean(1)) / strengths).max())


def nearest(queries: np.ndarray, keys: np.ndarray, like: np.ndarray,
            k: int = 2) -> tuple[np.ndarray, np.ndarray]:
    """Find the k keys nearest to each query, in the standard deviations of
    the measures ``like``.

    Returns:
        tuple: The logarithm of the mean distance (m,), and the rows (m, k).
    """
    scale = like.std(0) + 0.1 * like.std(0).mean() + 1e-9
    a, b = (torch.from_numpy(x / scale).float() for x in (queries, keys))
    distances, rows = torch.cdist(a, b).topk(min(k, len(b)), largest=False)
    return np.log(distances.mean(1).numpy() + 1e-3), rows.numpy()


def forest(measures: np.ndarray, labels: np.ndarray,
           trees: int = 40) -> Callable:
    """Teach a forest that weighs all classes alike, and give the function
    from measures (m, F) to their probabilities (m, C)."""
    from sklearn.ensemble import ExtraTreesClassifier

    return ExtraTreesClassifier(
        trees, min_samples_leaf=2, random_state=0,
        class_weight='balanced').fit(measures, labels).predict_proba


def judge(yes: np.ndarray, no: np.ndarray) -> Callable:
    """Teach a forest to tell two sets of measures apart, and give the
    function from measures (m, F) to the probabilities (m,) of the first."""
    votes = forest(np.concatenate([yes, no]),
                   np.repeat([1, 0], [len(yes), len(no)]))
    return lambda measures: votes(measures)[:, 1]
