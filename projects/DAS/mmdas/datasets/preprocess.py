"""Turn the points of a file into a network's input, with NumPy alone.

``mmdas export`` ships this file as it is, so it imports nothing of MMDAS.
The result does not depend on the order, units or offset of the points.
"""
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

#: For each up axis, the rotation that makes it z.
UP_AXES = {
    'z': [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
    '-z': [[1, 0, 0], [0, -1, 0], [0, 0, -1]],
    'y': [[1, 0, 0], [0, 0, -1], [0, 1, 0]],
    '-y': [[1, 0, 0], [0, 0, 1], [0, -1, 0]],
    'x': [[0, 0, -1], [0, 1, 0], [1, 0, 0]],
    '-x': [[0, 0, 1], [0, 1, 0], [-1, 0, 0]],
    'none': [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
}
#: Metres in each unit.
UNITS = {'m': 1.0, 'cm': 0.01, 'mm': 0.001, 'in': 0.0254, 'ft': 0.3048}
#: The fields that a network can take, with their widths.
FIELDS = {'colour': 3, 'intensity': 1, 'normals': 3}
MIN_POINTS = 8
# Larger clouds are thinned on a grid before farthest point sampling.
_THIN_ABOVE, _GRID = 50_000, 127
# Gridded and symmetric shapes are full of ties, which row order or rounding
# would break. A slight preference for an odd direction breaks them instead.
_TILT = np.array([0.7390851, 0.5671433, 0.3634801])


class Prepared(NamedTuple):
    """A cloud as the network takes it.

    Attributes:
        points (np.ndarray): float32, shape (num_points, 3), with further
            columns for any fields.
        rows (np.ndarray): The row of the input that each point came from.
        radius (float): What the input was divided by.
        centre (np.ndarray): Its middle, with z up.
        total (int): The number of its points after cleaning.
    """
    points: np.ndarray
    rows: np.ndarray
    radius: float
    centre: np.ndarray
    total: int


def as_rows(points: np.ndarray) -> np.ndarray:
    """Give the xyz (n, 3) of a cloud (n, C) or an image (H, W, C)."""
    points = np.asarray(points)
    if points.ndim not in (2, 3) or points.shape[-1] < 3:
        raise ValueError(f'a cloud has shape (n, 3), not {points.shape}')
    return points.reshape(-1, points.shape[-1])[:, :3]


def valid_rows(points: np.ndarray) -> np.ndarray:
    """Find the rows that are points: finite, and not a scan's blanks.

    Scanners write (0, 0, 0) where they saw nothing, so that value is a blank
    if it occurs more than once.
    """
    valid = np.isfinite(points).all(1)
    blank = ~points.any(1)
    return np.flatnonzero(valid & ~blank if blank.sum() > 1 else valid)


def _lengths(points: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum('ij,ij->i', points, points))


def _without_strays(points: np.ndarray) -> np.ndarray:
    """Find the rows left after dropping a few points far from all others.

    Among the outermost 5%, strays begin where the distance from the middle
    jumps by half, or passes five times that of the rest.
    """
    distances = _lengths(points - np.median(points, axis=0))
    first = len(points) - 1 - max(2, len(points) // 20)
    outer = np.sort(np.partition(distances, first)[first:])
    far = (outer[1:] > 1.5 * outer[:-1]) | (outer[1:] > 5 * outer[0])
    limit = outer[far.argmax()] if far.any() else outer[-1]
    return np.flatnonzero(distances <= limit)


def _one_per_cell(points: np.ndarray, preference: np.ndarray) -> np.ndarray:
    """Find the most preferred row in each cell of a grid on [−1, 1]³."""
    # The offset keeps the cell walls away from round coordinates.
    cells = ((points + 1) * (_GRID / 2) + _TILT).astype(np.int64)
    cells = cells @ (_GRID + 1)**np.arange(3)
    best = np.zeros((_GRID + 1)**3)
    np.maximum.at(best, cells, preference)
    return np.flatnonzero(preference == best[cells])


def farthest_rows(xyz: np.ndarray, preference: np.ndarray,
                  count: int) -> np.ndarray:
    """Choose ``count`` columns of xyz (3, n), each far from those before."""
    x, y, z = xyz[0], xyz[1], xyz[2]
    chosen = np.empty(count, np.int64)
    gap = np.full(len(x), np.inf)
    i = np.argmax((x * x + y * y + z * z) * preference)
    for slot in range(count):
        chosen[slot] = i
        dx, dy, dz = x[i], y[i], z[i]
        gap = np.minimum(
            gap, ((x - dx)**2 + (y - dy)**2 + (z - dz)**2) * preference)
        gap[i] = -1.0
        i = np.argmax(gap)
    return chosen


def prepare(points: np.ndarray,
            num_points: int,
            up: str = 'z',
            clean: bool = True,
            normalize: bool = True,
            sample: Callable = farthest_rows,
            dense: int = 0) -> Prepared:
    """Clean a cloud, stand it up, fit it into the unit ball and sample it.

    Args:
        points (np.ndarray): Shape (n, C) or (H, W, C), xyz first.
        num_points (int): Points to return; a smaller cloud is repeated.
        up (str): The input's up axis, a key of ``UP_AXES``.
        clean (bool): Whether to drop blank rows and far stray points.
        normalize (bool): Whether to centre and scale.
        sample (Callable): :func:`farthest_rows`, or a compiled copy of it.
        dense (int): After the sample, add other points up to this number.

    Raises:
        ValueError: If the array is no cloud, or has no extent.
    """
    points = as_rows(points).astype(np.float64)
    rows = (valid_rows(points) if clean else
            np.flatnonzero(np.isfinite(points).all(1)))
    if len(rows) < MIN_POINTS:
        raise ValueError(f'it has {len(rows)} valid points, and a cloud '
                         f'needs at least {MIN_POINTS}')
    if clean:
        rows = rows[_without_strays(points[rows])]
    points = points[rows] @ np.array(UP_AXES[up], np.float64).T
    centre = points.mean(0)
    centred = points - centre
    radius = float(_lengths(centred).max())
    if not 1e-12 * np.abs(points).max() < radius < np.inf:
        raise ValueError('its points have no extent that can be measured')
    unit = centred / radius

    preference = 1 + 1e-3 * (unit @ _TILT)
    pool = np.arange(len(unit))
    if len(pool) > _THIN_ABOVE:
        thinned = _one_per_cell(unit, preference)
        pool = thinned if len(thinned) >= num_points else pool
    if len(pool) != num_points:
        order = sample(np.ascontiguousarray(unit[pool].T), preference[pool],
                       min(num_points, len(pool)))
        pool = np.resize(pool[order], num_points)
    if min(dense, len(unit)) > num_points:
        rest = np.delete(np.arange(len(unit)), pool)
        if len(unit) > dense:
            rest = np.random.default_rng(0).choice(rest, dense - num_points,
                                                   replace=False)
        pool = np.concatenate([pool, rest])
    out = (unit if normalize else points)[pool].astype(np.float32)
    return Prepared(out, rows[pool], radius if normalize else 1.0, centre,
                    len(unit))


def field_values(name: str, values: np.ndarray, rows: np.ndarray,
                 up: str) -> np.ndarray:
    """Give some rows of one of ``FIELDS`` as a network takes them.

    Normals are stood up. Colour and intensity are divided by 1, 255 or
    65,535, whichever is the first to bring them to 1 or less.
    """
    values = np.asarray(values).reshape(-1, FIELDS[name])
    taken = np.nan_to_num(values[rows].astype(np.float32), posinf=0, neginf=0)
    if name == 'normals':
        return taken @ np.array(UP_AXES[up], np.float32).T
    top = np.max(values, initial=0, where=np.isfinite(values))
    return taken / np.float32(1 if top <= 1 else 255 if top <= 255 else 65535)


def size_factor(radius: float | np.ndarray, unit: str,
                size: float | None) -> np.ndarray:
    """Give the factor that returns a cloud's size to it, for ``size`` metres
    to the unit ball; 1 if the model does not keep sizes."""
    factor = radius * UNITS[unit] / size if size else np.ones_like(radius)
    return np.asarray(factor, np.float32)


def model_input(points: np.ndarray,
                settings: dict,
                sample: Callable = farthest_rows,
                fields: dict | None = None) -> Prepared:
    """Prepare a cloud as a model's training did.

    Args:
        points (np.ndarray): See :func:`prepare`.
        settings (dict): The model's ``preprocessing``.
        sample (Callable): See :func:`prepare`.
        fields (dict, optional): For a model that takes any of ``FIELDS``,
            their values, with a row for each point.
    """
    cloud = prepare(points, settings['num_points'], settings['up'],
                    settings['clean'], settings['normalize'], sample)
    factor = size_factor(cloud.radius, settings['unit'], settings['size'])
    columns = [cloud.points * factor]
    for name in settings.get('fields', ()):
        if not fields or name not in fields:
            raise ValueError(f'it has no {name}, which this model takes')
        columns.append(
            field_values(name, fields[name], cloud.rows, settings['up']))
    return cloud._replace(points=np.hstack(columns))
