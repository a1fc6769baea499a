"""Cut a scan of several objects on a plane into those objects."""
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.spatial import Delaunay, KDTree

from .preprocess import MIN_POINTS
from .sampling import fixed_sample

_SAMPLE, _TRIES = 4096, 400
_LEAST_SHARE = 0.15  # Of the points, for the largest plane to be a table.
_LINK = 3  # Points this many spacings apart, seen from above, are one piece.
_MAX_CELLS = 2048  # Along a side of the grid that links them.
_FEWEST = 4 * MIN_POINTS
_RIM = 0.3  # The width of table around an object, in its radii.


class Piece(NamedTuple):
    """The rows of an object, and of the table around it."""
    rows: np.ndarray
    rim: np.ndarray


def _largest_plane(points: np.ndarray) -> tuple[np.ndarray, float]:
    """Find it by RANSAC; give the points with it as z = 0, and its noise."""
    some = points[fixed_sample(len(points), _SAMPLE)]
    width = 0.01 * np.median(np.linalg.norm(some - some.mean(0), axis=1))
    a, b, c = some[np.random.default_rng(0).integers(len(some),
                                                     size=(3, _TRIES))]
    normals = np.cross(b - a, c - a)
    near = (np.abs(some @ normals.T - (a * normals).sum(1))
            < width * np.linalg.norm(normals, axis=1))
    on = near[:, near.sum(0).argmax()]
    for _ in range(4):
        if on.sum() < max(MIN_POINTS, _LEAST_SHARE / 3 * len(some)):
            break
        middle = some[on].mean(0)
        axes = np.linalg.eigh(np.cov(some[on].T))[1][:, ::-1]
        heights = np.abs((some - middle) @ axes[:, 2])
        noise = float(np.clip(1.48 * np.median(heights[on]), width / 10,
                              2 * width))
        on = heights < 3 * noise
    else:
        if on.mean() >= _LEAST_SHARE:
            return (points - middle) @ axes, noise
    raise ValueError('it shows no plane for objects to stand on. Predict it '
                     'without --split')


def _linked(floor: np.ndarray, reach: float) -> list[np.ndarray]:
    """Group the rows of (n, 2) by the connected cells of a grid."""
    if not len(floor):
        return []
    side = max(reach, np.ptp(floor, axis=0).max() / _MAX_CELLS)
    cells = ((floor - floor.min(0)) / side).astype(int)
    taken = np.zeros(cells.max(0) + 1, bool)
    taken[tuple(cells.T)] = True
    groups = ndimage.label(taken, np.ones((3, 3)))[0][tuple(cells.T)]
    order = groups.argsort(kind='stable')
    return np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)


def split_tabletop(points: np.ndarray) -> list[Piece]:
    """Find the objects that stand on the largest plane of a scan (n, 3).

    The plane may have any tilt. Objects that touch or overlap, as seen from
    above, come as one.

    Raises:
        ValueError: If there is no such plane, or nothing stands on it.
    """
    if len(points) < 2 * _FEWEST:
        raise ValueError(f'it has only {len(points)} valid points')
    level, noise = _largest_plane(np.asarray(points, np.float64))
    floor, heights, cut = level[:, :2], level[:, 2], 4 * noise
    distinct = np.unique(level, axis=0)
    spacing = np.median(KDTree(distinct).query(
        distinct[fixed_sample(len(distinct), _SAMPLE)], k=[4])[0])
    table = np.flatnonzero(np.abs(heights) <= cut)
    # The plane also cuts through walls and furniture beyond the table.
    table = table[max(_linked(floor[table], 3 * _LINK * spacing), key=len)]
    outline = Delaunay(floor[table[fixed_sample(len(table), _SAMPLE)]],
                       qhull_options='QJ')

    def stands(rows: np.ndarray) -> bool:
        low, high = np.quantile(np.abs(heights[rows]), [0, 0.9])
        return (len(rows) >= _FEWEST and 1.25 * cut < high
                and low < cut + max(high / 2, _LINK * spacing)
                and outline.find_simplex(floor[rows].mean(0)) >= 0)

    sides = [np.flatnonzero(sign * heights > cut) for sign in (1, -1)]
    objects = max(
        ([side[rows] for rows in _linked(floor[side], _LINK * spacing)
          if stands(side[rows])] for side in sides),
        key=lambda found: sum(map(len, found)))
    if not objects:
        raise ValueError('nothing stands on its largest plane. Predict it '
                         'without --split')
    nearby = KDTree(floor[table])

    def piece(rows: np.ndarray) -> Piece:
        middle = floor[rows].mean(0)
        radius = np.linalg.norm(floor[rows] - middle, axis=1).max()
        near = table[nearby.query_ball_point(middle, (1 + _RIM) * radius)]
        gaps = KDTree(floor[rows]).query(floor[near])[0]
        return Piece(rows, np.sort(near[gaps < _RIM * radius]))

    return sorted(map(piece, objects),
                  key=lambda found: points[found.rows].mean(0).tolist())
