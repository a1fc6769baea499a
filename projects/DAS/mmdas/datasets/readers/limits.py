"""Limits, which readers check before they allocate what a header claims."""
import numpy as np

from ...errors import DataError

MAX_POINTS = 50_000_000  # in one cloud
MAX_STACK_POINTS = 200_000_000  # in all the clouds of one file
MAX_FACES = 20_000_000
MAX_COLUMNS = 24  # unnamed values per point in an array
MAX_FILE_BYTES = 8 * 2**30

# The coarsest rounding that leaves a shape, as a share of its size.
MAX_ROUNDING = 1 / 32


def check_count(count: int, limit: int = MAX_POINTS,
                what: str = 'points') -> None:
    """Refuse a number of points or faces that is past its limit."""
    if not 0 <= count <= limit:
        raise DataError(
            f'declares {count:,} {what}, and the limit is {limit:,}. If '
            'the count is right, subsample or split the file; if not, it '
            'is damaged, so export it again.')


def check_complete(found: int, declared: int, what: str = 'points') -> None:
    """Refuse a file that holds less than its header declares."""
    if found < declared:
        raise DataError(
            f'is cut short: it declares {declared:,} {what} but holds '
            f'{found:,}. Copy or export it again.')


def check_precision(points: np.ndarray) -> None:
    """Refuse (n, 3) map coordinates whose shape float32 has rounded away."""
    if points.dtype != np.float32:
        return
    sample = points[::len(points) // 1000 + 1]
    if not (np.abs(sample) > 1e4).any():
        return
    sample = sample[np.isfinite(sample).all(1) & sample.any(1)]
    if len(sample) < 2:
        return
    offset = np.median(np.abs(sample).max(1))
    step, size = np.spacing(offset), np.ptp(sample, axis=0).max()
    if step > MAX_ROUNDING * size:
        raise DataError(
            f'stores coordinates near {offset:,.0f} as 32-bit floats, which '
            f'rounds a shape of size {size:g} to steps of {step:g}. Export '
            'the original again, moved to the origin or in a format with '
            '64-bit or text coordinates (LAS, XYZ, OBJ).')
