"""Turn the points of a file into a network's input, with NumPy alone.

``mmdas export`` ships this file as it is, so it imports nothing of MMDAS.
The result does not depend on the order, units or offset of the points, but
for their height in a model that keeps it.
"""
from collections.abc import Callable
from itertools import combinations, product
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
#: The steps of :func:`prepare` that a plan can switch, with their defaults.
STEPS = dict(outliers=True, plane=False, bleed=False, flat=False, edges=False,
             ground=False)
#: Edges are looked for this far around a point, in radii, among at most so
#: many points.
EDGE_REACH, EDGE_POINTS = 0.12, 4096
MIN_POINTS = 8
# Larger clouds are thinned on a grid before farthest point sampling.
_THIN_ABOVE, _GRID = 50_000, 127
_PART = 65_536
# Cleaning looks at this many points, and a plane is this thick, in radii.
_SEEDS, _PLANE = 256, 0.03
# Gridded and symmetric shapes are full of ties, which row order or rounding
# would break. A slight preference for an odd direction breaks them instead.
_TILT = np.array([0.7390851, 0.5671433, 0.3634801])
_WAVES = 9 * np.stack([_TILT, -np.roll(_TILT, 1), np.roll(_TILT, 2)**2])


class Prepared(NamedTuple):
    """A cloud as the network takes it.

    Attributes:
        points (np.ndarray): float32, shape (num_points, 3), with further
            columns for any fields.
        rows (np.ndarray): The row of the input that each point came from.
        radius (float): What the input was divided by.
        centre (np.ndarray): Its middle, with z up.
        total (int): The number of its points after cleaning.
        turn (np.ndarray): The rotation that stood it up, shape (3, 3).
    """
    points: np.ndarray
    rows: np.ndarray
    radius: float
    centre: np.ndarray
    total: int
    turn: np.ndarray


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
    # Column by column, since NumPy is slow along so narrow rows.
    x, y, z = points.T
    valid = np.isfinite(x) & np.isfinite(y) & np.isfinite(z)
    blank = (x == 0) & (y == 0) & (z == 0)
    return np.flatnonzero(valid & ~blank if blank.sum() > 1 else valid)


def _lengths(points: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum('ij,ij->i', points, points))


def _in_parts(function: Callable, *arrays: np.ndarray) -> np.ndarray:
    """Apply a function of rows to a part of them at a time, so that its
    temporary arrays stay small."""
    first = function(*(x[:_PART] for x in arrays))
    if len(arrays[0]) <= _PART:
        return first
    out = np.empty((len(arrays[0]), *first.shape[1:]), first.dtype)
    out[:_PART] = first
    for at in range(_PART, len(out), _PART):
        out[at:at + _PART] = function(*(x[at:at + _PART] for x in arrays))
    return out


def _without_strays(points: np.ndarray) -> np.ndarray:
    """Find the rows left after dropping a few points far from all others.

    Among the outermost 5%, strays begin where the distance from the middle
    jumps by half, or passes five times that of the rest.
    """
    columns, halves = points.T.copy(), (len(points) - np.arange(2)) // 2
    columns.partition(halves[::-1])
    middle = columns[:, halves].sum(1, np.float64) / 2
    distances = _in_parts(
        lambda x: _lengths(np.subtract(x, middle, order='C')), points)
    first = len(points) - 1 - max(2, len(points) // 20)
    outer = np.sort(np.partition(distances, first)[first:])
    far = (outer[1:] > 1.5 * outer[:-1]) | (outer[1:] > 5 * outer[0])
    limit = outer[far.argmax()] if far.any() else outer[-1]
    return np.flatnonzero(distances <= limit)


def _cells(points: np.ndarray) -> np.ndarray:
    """Number each point's cell in a grid on [−1, 1]³."""
    # The offset keeps the cell walls away from round coordinates.
    cells = np.zeros(len(points), np.int32)
    for x, offset in zip(points.T[::-1], _TILT[::-1], strict=True):
        cells *= _GRID + 1
        cells += ((x + 1) * (_GRID / 2) + offset).astype(np.int32)
    return cells


def _one_per_cell(points: np.ndarray, preference: np.ndarray) -> np.ndarray:
    """Find the most preferred row in each cell."""
    cells, best = _in_parts(_cells, points), np.zeros((_GRID + 1)**3)
    np.maximum.at(best, cells, preference)
    return np.flatnonzero(
        _in_parts(lambda own, cell: own == best[cell], preference, cells))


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


def _seeds(unit: np.ndarray, count: int, sample: Callable) -> np.ndarray:
    """Take the farthest points of a cloud in the unit ball."""
    return unit[sample(np.ascontiguousarray(unit.T), 1 + 1e-3 * (unit @ _TILT),
                       min(count, len(unit)))]


def _fitted(points: np.ndarray) -> np.ndarray:
    centred = points - points.mean(0)
    return centred / max(_lengths(centred).max(), 1e-300)


def _distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    squares = (a * a).sum(1)[:, None] + (b * b).sum(1) - 2 * a @ b.T
    return np.sqrt(squares.clip(min=0))


def _standing_on(unit: np.ndarray, normal: np.ndarray,
                 offset: float) -> tuple | None:
    """Refine a plane; if the other points stand on it, give the share of
    directions in which it reaches beyond them, its normal and their rows."""
    on = np.abs(unit @ normal + offset) < _PLANE
    for _ in range(3):
        if on.sum() < MIN_POINTS:
            return None
        axes = np.linalg.eigh(np.cov(unit[on].T))[1]
        normal = axes[:, 0] * np.sign(axes[:, 0] @ normal)
        heights = (unit - unit[on].mean(0)) @ normal
        noise = 1.48 * np.median(np.abs(heights[on]))
        on = np.abs(heights) < max(3 * noise, 0.005)
    cut = max(4 * noise, 0.01)
    above = heights > cut
    if (above.sum() < max(MIN_POINTS, 0.02 * len(unit))
            or (heights < -cut).mean() > 0.03):
        return None
    angles = np.arange(32) * np.pi / 16
    ways = _level(normal)[:2].T @ [np.cos(angles), np.sin(angles)]
    around = (unit[on] @ ways).max(0) > (unit[above] @ ways).max(0)
    return around.mean(), normal, np.flatnonzero(above)


def supporting_plane(
        points: np.ndarray, sample: Callable = farthest_rows
) -> tuple[np.ndarray, np.ndarray] | None:
    """Find the table or the ground around an object (n, 3), at any tilt.

    Returns:
        tuple, optional: Its normal, and the rows of what stands on it.
    """
    unit = _fitted(points)
    # The outermost points lie on the table, if there is one.
    seeds = _seeds(unit, _SEEDS, sample)
    triples = np.array(list(combinations(range(min(24, len(seeds))), 3)))
    a, b, c = seeds[triples.T]
    normals = np.cross(b - a, c - a)
    normals /= _lengths(normals)[:, None] + 1e-12
    offsets = -(normals * a).sum(1)
    normals[offsets < 0] *= -1
    heights = seeds @ normals.T + np.abs(offsets)
    on = np.abs(heights) < _PLANE
    scores = on.sum(0) - 5 * (heights < -_PLANE).sum(0)
    found: tuple = (0.55, )
    for _ in range(4):
        best = scores.argmax()
        if scores[best] < MIN_POINTS or found[0] > 0.9:
            break
        plane = _standing_on(unit, normals[best], abs(offsets[best]))
        found = plane if plane and plane[0] > found[0] else found
        scores[2 * on[on[:, best]].sum(0) > on[:, best].sum()] = 0
    return found[1:] or None


def _adjacent(keys: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Give each of some sorted cells its 27 neighbours; the number of cells
    stands for none."""
    ways = np.array(list(product((-1, 0, 1), repeat=3)))
    wanted = keys[:, None] + ways @ steps
    found = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return np.where(keys[found] == wanted, found, len(keys))


def without_bleed(points: np.ndarray) -> np.ndarray:
    """Find the rows of (n, 3) that are not background caught by a mask.

    On a grid, thinly filled cells part the cloud into pieces. The large ones
    stay, with smaller ones close to them and the cells that touch those.
    """
    centred = points - np.median(points, axis=0)
    spread = np.median(_lengths(centred))
    if len(points) < _SEEDS or not spread:
        return np.arange(len(points))
    width = spread * max(0.15, 8 / np.sqrt(len(points)))
    cells = np.floor((centred / width).clip(-500, 500) + _TILT)
    steps = 1024**np.arange(3)
    keys, first, owners, masses = np.unique(
        cells.astype(np.int64) @ steps, True, True, True)
    around, none = _adjacent(keys, steps), len(keys)
    density = np.append(masses, 0)[around].sum(1)
    dense = density >= 0.25 * np.median(density[owners])
    pieces, earlier = np.where(dense, np.arange(none), none), np.empty(0)
    while not np.array_equal(pieces, earlier):
        earlier = pieces
        lowest = np.append(np.append(pieces, none)[around].min(1), none)
        pieces = np.where(dense, lowest[lowest[:-1]], none)
    sizes = np.bincount(pieces, masses * dense)
    shares = sizes[pieces] / sizes.max()
    main = cells[first[shares == 1]]
    gaps = np.full(none + 1, np.inf)
    for piece in np.unique(pieces[shares > 0.05]):
        gaps[piece] = _distances(cells[first[pieces == piece]], main).min()
    kept = gaps[pieces] * width < spread * np.minimum(8 * shares, 3)
    return np.flatnonzero(np.append(kept, False)[around].any(1)[owners])


def _level(up: np.ndarray) -> np.ndarray:
    """Give the rotation that makes a unit vector z."""
    x = np.cross(up, _TILT if abs(up @ _TILT) < 0.9 else [0, 0, 1])
    x /= np.sqrt(x @ x)
    return np.array([x, np.cross(up, x), up])


def lying_flat(points: np.ndarray) -> np.ndarray:
    """Give the rotation to a cloud's principal axes: the longest is x, and
    the shortest z, with the cloud's bulge on top."""
    centred = points - points.mean(0)
    axes = np.linalg.eigh(centred.T @ centred)[1].T[::-1]
    x, y, z = axes @ centred.T
    axes[0] *= -1 if x @ (x * x) < 0 else 1
    axes[2] *= -1 if z @ (x * x + y * y) > 0 else 1
    axes[1] *= np.sign(np.linalg.det(axes))
    return axes


def edge_preference(offsets: np.ndarray) -> np.ndarray:
    """Weigh points by how far each is from the middle of its neighbours, in
    units of ``EDGE_REACH``: an edge is sampled three times as finely."""
    return (1 + 2 * np.clip(4 * offsets - 0.4, 0, 1))**2


def _edges(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Give the :func:`edge_preference` of points among others."""
    near = np.clip(1 - (_distances(points, others) / EDGE_REACH)**2, 0, 1)
    middles = near @ others / near.sum(1, keepdims=True)
    return edge_preference(_lengths(middles - points) / EDGE_REACH)


def prepare(points: np.ndarray,
            num_points: int,
            up: str = 'z',
            clean: bool = True,
            normalize: bool = True,
            sample: Callable = farthest_rows,
            dense: int = 0,
            outliers: bool = True,
            plane: bool = False,
            bleed: bool = False,
            flat: bool = False,
            edges: bool = False,
            ground: bool = False) -> Prepared:
    """Clean a cloud, stand it up, fit it into the unit ball and sample it.

    Args:
        points (np.ndarray): Shape (n, C) or (H, W, C), xyz first.
        num_points (int): Points to return; a smaller cloud is repeated.
        up (str): The input's up axis, a key of ``UP_AXES``.
        clean (bool): Whether to drop blank rows and far stray points.
        normalize (bool): Whether to centre and scale.
        sample (Callable): :func:`farthest_rows`, or a compiled copy of it.
        dense (int): After the sample, add other points up to this number.
        outliers (bool): If False, ``clean`` drops blank rows alone.
        plane (bool): Remove any :func:`supporting_plane`, and level by it.
        bleed (bool): Keep only what is :func:`without_bleed`.
        flat (bool): Turn the cloud to its axes; see :func:`lying_flat`.
        edges (bool): Put more of the points on outlines, holes and creases.
        ground (bool): Keep the heights above z = 0. A cloud that is well
            below or far above that is set down on it.

    Raises:
        ValueError: If the array is no cloud, or has no extent.
    """
    given = as_rows(points)
    rows = (valid_rows(given) if clean else
            np.flatnonzero(np.isfinite(given).all(1)))
    if len(rows) < MIN_POINTS:
        raise ValueError(f'it has {len(rows)} valid points, and a cloud '
                         f'needs at least {MIN_POINTS}')
    turn = np.array(UP_AXES[up], np.float64)

    def kept() -> np.ndarray:
        return given if len(rows) == len(given) else given.take(rows, 0)

    def stood() -> np.ndarray:
        return _in_parts(
            lambda x: np.ascontiguousarray(x, np.float64) @ turn.T, kept())

    if clean and outliers:
        rows = rows[_without_strays(kept())]
    if plane and (found := supporting_plane(stood(), sample)):
        turn, rows = _level(found[0]) @ turn, rows[found[1]]
        rows = rows[_without_strays(kept())]
    if bleed:
        rows = rows[without_bleed(stood())]
    if flat:
        turn = lying_flat(np.ascontiguousarray(kept(), np.float64))
    points = stood()
    centre = np.einsum('ij->j', points) / len(points)
    lowest, reach = points[:, 2].min(), max(points.max(), -points.min())
    unit = points if normalize else points.copy()
    unit -= centre
    radius = float(_in_parts(_lengths, unit).max())
    if not 1e-12 * reach < radius < np.inf:
        raise ValueError('its points have no extent that can be measured')
    unit /= radius

    preference = 1 + 1e-3 * (unit @ _TILT)
    if (len(unit) <= _THIN_ABOVE
            or len(pool := _one_per_cell(unit, preference)) < num_points):
        pool = np.arange(len(unit))
    if edges and len(pool) > num_points:
        others = pool
        if len(pool) > (most := max(EDGE_POINTS, num_points)):
            others = pool[sample(np.ascontiguousarray(unit[pool].T),
                                 preference[pool], most)]
        for first in range(0, len(others), 256):
            some = others[first:first + 256]
            preference[some] *= _edges(unit[some], unit[others])
        pool = others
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
    if ground:
        low = lowest / radius
        unit[:, 2] += (low if -0.1 < low < 2 else 0) - unit[:, 2].min()
    out = (unit if normalize else points)[pool].astype(np.float32)
    return Prepared(out, rows[pool], radius if normalize else 1.0, centre,
                    len(unit), turn)


def field_values(name: str, values: np.ndarray, rows: np.ndarray,
                 turn: np.ndarray) -> np.ndarray:
    """Give some rows of one of ``FIELDS`` as a network takes them.

    Normals are stood up. Colour and intensity are divided by 1, 255 or
    65,535, whichever is the first to bring them to 1 or less.
    """
    values = np.asarray(values).reshape(-1, FIELDS[name])
    taken = np.nan_to_num(values[rows].astype(np.float32), posinf=0, neginf=0)
    if name == 'normals':
        return taken @ turn.T.astype(np.float32)
    top = np.max(values, initial=0, where=np.isfinite(values))
    return taken / np.float32(1 if top <= 1 else 255 if top <= 255 else 65535)


def size_factor(radius: float | np.ndarray, unit: str,
                size: float | None) -> np.ndarray:
    """Give the factor that returns a cloud's size to it, for ``size`` metres
    to the unit ball; 1 if the model does not keep sizes."""
    factor = radius * UNITS[unit] / size if size else np.ones_like(radius)
    return np.asarray(factor, np.float32)


def has_ties(points: np.ndarray) -> bool:
    """Tell whether a cloud (N, 3) is symmetric or gridded.

    Its neighbours and headings then tie, and rounding, which differs from one
    runtime to the next, would choose among them.
    """
    lengths = _lengths(points)
    outer = points[np.argsort(lengths)[-64:]].astype(np.float64)
    outer = outer[np.lexsort(outer.T)]
    unit = outer[np.diff(outer, axis=0, prepend=np.inf).any(1)] / lengths.max()
    squares = np.sum([(x[:, None] - x)**2 for x in unit.T], axis=0)
    gaps = np.sqrt(squares[np.tri(len(unit), k=-1, dtype=bool)])
    ties = np.diff(np.sort(gaps)) < 1e-6
    return bool(ties.sum() > len(ties) / 20)


def bent(points: np.ndarray) -> np.ndarray:
    """Bend a cloud (N, 3) by 1%, which breaks its ties."""
    radius = _lengths(points).max()
    bend = np.sin(points / radius @ _WAVES + _TILT)
    return (points + 0.01 * radius * bend).astype(points.dtype)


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
                    settings['clean'], settings['normalize'], sample,
                    **{name: settings[name] for name in STEPS
                       if name in settings})
    factor = size_factor(cloud.radius, settings['unit'], settings['size'])
    xyz = cloud.points * factor
    columns = [bent(xyz) if settings['clean'] and has_ties(xyz) else xyz]
    for name in settings.get('fields', ()):
        if not fields or name not in fields:
            raise ValueError(f'it has no {name}, which this model takes')
        columns.append(
            field_values(name, fields[name], cloud.rows, cloud.turn))
    return cloud._replace(points=np.hstack(columns))
