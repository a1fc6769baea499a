"""Reading an array as one cloud, an organised scan or a stack of clouds.

An array here is anything with `shape` and `dtype` that loads when indexed,
so sizes are checked before any data is read.
"""
import math
from typing import Any

import numpy as np

from ...errors import DataError
from .columns import from_records, from_table
from .contents import Contents
from .limits import MAX_COLUMNS, MAX_STACK_POINTS, check_count

# Only a very short axis shows that an array is transposed.
_MAX_PLANES = 9


def from_array(array: Any, stack: bool | None = None) -> Contents:
    """Read (n, C), (H, W, C), (clouds, n, C), their transposes, or records.

    Args:
        array (Any): The points.
        stack (bool, optional): Whether an array of three axes holds several
            clouds. By default its values decide.
    """
    if array.dtype.names or array.dtype.hasobject:
        check_count(math.prod(array.shape))
        return Contents([from_records(array[...])])
    axis = channel_axis(array.shape)
    check_count(math.prod(array.shape) // array.shape[axis], MAX_STACK_POINTS)
    table = np.moveaxis(array[...], axis, -1)
    rows = table.reshape(-1, table.shape[-1])
    if table.ndim == 2 or not (_is_stack(table[..., :3]) if stack is None
                               else stack):
        return Contents([from_table(rows)])
    whole, length = from_table(rows, slice(0, 3)), table.shape[1]
    return Contents([whole.take(slice(i * length, (i + 1) * length))
                     for i in range(len(table))], collection=True)


def channel_axis(shape: tuple[int, ...]) -> int:
    """Find the axis that is as short as a point is."""
    if len(shape) in (2, 3):
        if 3 <= shape[-1] <= MAX_COLUMNS:
            return -1
        for axis in sorted((-2, 0), key=shape.__getitem__):
            if 3 <= shape[axis] <= _MAX_PLANES:
                return axis
    raise DataError(
        f'holds an array of shape {shape}, not a list of points. Save x, y '
        'and z as (n, 3) or (H, W, 3), a depth image as PNG or TIFF with its '
        'intrinsics, and a voxel grid as its occupied points.')


def _is_stack(table: np.ndarray) -> bool:
    """Tell whether the rows of (A, B, 3) are clouds, and no lines of a scan.

    In a scan, neighbours along both axes are neighbours in space.
    """
    if len(table) < 2 or table.dtype.kind not in 'fiu':
        return False
    valid = np.isfinite(table).all(-1) & table.any(-1)
    if valid[:, 0].mean() < 0.5:  # a mask; padding comes after the points
        return False
    rows = np.flatnonzero(valid[:-1].any(1) & valid[1:].any(1))
    rows = rows[::len(rows) // 64 + 1]

    def lines(further: int) -> np.ndarray:
        chosen = (rows + further) % len(table)
        return np.where(valid[chosen, :, None], table[chosen], np.nan)

    def typical(steps: np.ndarray) -> float:
        lengths = np.linalg.norm(steps, axis=-1)
        return float(np.median(np.r_[lengths[lengths >= 0], 0]))

    here, below = lines(0), lines(1)
    points = here[valid[rows]]
    apart = typical(points - np.random.RandomState(0).permutation(points))
    along, across = typical(np.diff(here, axis=1)), typical(below - here)
    # The more lines a scan has, the closer they lie.
    close = across <= apart * 1.5 / max(len(table), 9)**0.5
    if table.shape[1] >= 100:
        spread = typical(here - np.nanmean(here, 1, keepdims=True))
        if not close or along > min(spread, apart / 2):
            return True
        if 0 < 0.8 * typical(here - lines(len(table) // 2)) < across:
            raise DataError(
                f'could be {len(table)} clouds with their points in the same '
                'order, or as many lines of one scan. Save clouds as the '
                'array `clouds` of an NPZ file, or a scan as (n, 3).')
        return False
    if close and along <= apart / 2:
        return False
    # Short rows that are all alike could be one cloud, reshaped.
    traits = np.concatenate([here, (here - points.mean(0))**2], axis=-1)
    between = np.nanmean(traits, 1).var(0) * table.shape[1]
    return along > apart / 4 and bool(
        (between > 5 * np.nanvar(traits, 1).mean(0)).any())
