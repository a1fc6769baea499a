"""Choose a network's N points from a dense cloud."""
from functools import partial

import numpy as np

from ..ops import njit
from .preprocess import farthest_rows

#: The exported preprocessing's own sampling, compiled.
fast_farthest_rows = njit(farthest_rows)

# A draw spreads its points over a random pool of this many times as many.
_POOL = 4


@partial(njit, fastmath=True)
def _spread(xyz: np.ndarray, pool: np.ndarray, count: int) -> np.ndarray:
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
            gaps[i] = min(gaps[i],
                          (x[i] - px)**2 + (y[i] - py)**2 + (z[i] - pz)**2)
        best = np.int64(0)
        for i in range(size):
            best = max(best, np.int64(bits[i]) << 32 | i)
        last = int(best & 0xffffffff)
    return chosen


def fresh_rows(xyz: np.ndarray, count: int,
               rng: np.random.Generator) -> np.ndarray:
    """Draw rows of (n, 3) that cover it as evenly as the fixed sample does.

    A smaller cloud gives all its rows, in turn.
    """
    if len(xyz) <= count:
        return np.arange(count) % len(xyz)
    pool = rng.choice(len(xyz), min(len(xyz), _POOL * count), replace=False)
    return _spread(np.asarray(xyz, np.float32), pool, count)


def fixed_sample(size: int, count: int) -> np.ndarray:
    """Choose at most ``count`` of ``size`` indices, at random but always
    the same."""
    return np.random.default_rng(0).permutation(size)[:count]
