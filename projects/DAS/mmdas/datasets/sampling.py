"""Choose a network's N points from a dense cloud."""
from functools import partial

import numpy as np

from ..ops import njit
from .preprocess import EDGE_POINTS, EDGE_REACH, edge_preference, farthest_rows

#: The exported preprocessing's own sampling, compiled.
fast_farthest_rows = njit(farthest_rows)

# A draw spreads its points over a random pool of this many times as many.
_POOL = 4


@partial(njit, fastmath=True)
def _spread(xyz: np.ndarray, pool: np.ndarray, preference: np.ndarray,
            count: int) -> np.ndarray:
    """Sample the farthest of some rows, from the first, on one thread.

    Loaders' workers are forked, so they cannot use the kernels of ``ops``.
    """
    size = len(pool)
    x, y, z = xyz[pool, 0], xyz[pool, 1], xyz[pool, 2]
    gaps = np.full(size, 1e30, np.float32)
    # Floats above zero compare as their bits do. With the row in the low
    # half, one maximum of integers, which vectorises, is the argmax.
    bits, chosen, last = gaps.view(np.int32), np.empty(count, np.int64), 0
    for slot in range(count):
        chosen[slot] = pool[last]
        px, py, pz = x[last], y[last], z[last]
        for i in range(size):
            gaps[i] = min(gaps[i], preference[i] * (
                (x[i] - px)**2 + (y[i] - py)**2 + (z[i] - pz)**2))
        best = np.int64(0)
        for i in range(size):
            best = max(best, np.int64(bits[i]) << 32 | i)
        last = int(best & 0xffffffff)
    return chosen


@partial(njit, fastmath=True)
def _offsets(xyz: np.ndarray, count: int, reach: float) -> np.ndarray:
    """Measure how far each of the first ``count`` columns of (3, n) is from
    the middle of its neighbours, in reaches."""
    x, y, z = xyz[0], xyz[1], xyz[2]
    zero, one, scale = np.float32(0), np.float32(1), np.float32(reach**-2)
    offsets = np.empty(count, np.float32)
    for at in range(count):
        a = b = c = total = zero
        for i in range(len(x)):
            dx, dy, dz = x[i] - x[at], y[i] - y[at], z[i] - z[at]
            near = max(zero, one - (dx * dx + dy * dy + dz * dz) * scale)
            a, b, c = a + near * dx, b + near * dy, c + near * dz
            total += near
        offsets[at] = np.sqrt((a * a + b * b + c * c) * scale) / total
    return offsets


def fresh_rows(xyz: np.ndarray, count: int, rng: np.random.Generator,
               edges: bool = False) -> np.ndarray:
    """Draw rows of (n, 3) that cover it as the fixed sample does: evenly or
    with more on the ``edges``.

    A smaller cloud gives all its rows, in turn.
    """
    if len(xyz) <= count:
        return np.arange(count) % len(xyz)
    xyz = np.asarray(xyz, np.float32)
    size = min(len(xyz), _POOL * count * (1 + edges))
    rows = rng.choice(len(xyz), max(size, min(len(xyz), edges * EDGE_POINTS)),
                      replace=False)
    preference = np.ones(size, np.float32)
    if edges:
        radius = np.sqrt(np.einsum('ij,ij->i', xyz, xyz).max())
        preference = edge_preference(_offsets(
            xyz.take(rows, 0).T.copy(), size, EDGE_REACH * radius))
    return _spread(xyz, rows[:size], preference, count)


def lowest(values: np.ndarray, count: int) -> np.ndarray:
    """Find the ``count`` lowest values, in no order."""
    if count >= len(values):
        return np.arange(len(values))
    return np.argpartition(values, count)[:count]


def fixed_sample(size: int, count: int) -> np.ndarray:
    """Choose at most ``count`` of ``size`` indices, at random but always
    the same."""
    return np.random.default_rng(0).permutation(size)[:count]
