"""Pictures of scenes: from above, and a crop to turn in 3D."""
from dataclasses import dataclass

import numpy as np

_PIXELS, _MOST, _CROP = 420, 2**21, 6000


@dataclass
class TileViews:
    """What the report shows of a file.

    Each array has a row for the truth, the confidence, the final answer and
    any earlier one.

    Attributes:
        name (str): The file.
        metres (float): How wide it is.
        top (np.ndarray): The highest points, shape (rows, H, W); NaN is none.
        points (np.ndarray): A crop where the model is unsure, shape (n, 3).
        values (np.ndarray): Shape (rows, n).
    """
    name: str
    metres: float
    top: np.ndarray
    points: np.ndarray
    values: np.ndarray


def tile_views(name: str, xyz: np.ndarray, grid: float, truth: np.ndarray,
               answers: list[np.ndarray],
               confidences: np.ndarray) -> TileViews:
    """Sum up a labelled scene. The farthest 1% on each side is left out."""
    rows = np.arange(0, len(xyz), len(xyz) // _MOST + 1)
    rows = rows[~np.isnan(xyz[rows, 0])]
    rows = rows[xyz[rows, 2].argsort()]
    points = xyz[rows]
    values = np.array([x[rows] for x in (truth, confidences, *answers)], 'f4')
    low, high = np.quantile(points[:, :2], [0.01, 0.99], axis=0)
    width = max((high - low).max() / _PIXELS, grid)
    x, y = ((points[:, :2] - low) / width).T.astype(int)
    columns, lines = ((high - low) / width).astype(int) + 1
    inside = (x >= 0) & (x < columns) & (y >= 0) & (y < lines)
    top = np.full((len(values), lines, columns), np.nan, np.float32)
    top[:, lines - 1 - y[inside], x[inside]] = values[:, inside]

    patches = (x // 24 * lines + y // 24)[inside]
    doubt = np.bincount(patches, 1 - values[1, inside]) / (
        np.bincount(patches) + 200)
    centre = np.median(points[inside][patches == doubt.argmax()], axis=0)
    near = np.flatnonzero(np.abs(points - centre)[:, :2].max(1) < 32 * grid)
    near = np.random.default_rng(0).permutation(near)[:_CROP]
    return TileViews(name, float((high - low)[0]), top, points[near],
                     values[:, near])
