"""Checks on coordinates that would be read without error, and wrongly."""
import numpy as np

from ...errors import DataError
from ..preprocess import valid_rows
from .fields import NAMES, plain_name

# The coarsest rounding that leaves a shape, as a share of its size.
_MAX_ROUNDING = 1 / 32
DEGREES = ('gives latitude and longitude in degrees, which distort a shape. '
           'Project it to metres (UTM, for example) with PDAL or QGIS.')


def _sample(points: np.ndarray) -> np.ndarray:
    sample = points[::len(points) // 1000 + 1]
    return sample[valid_rows(sample)]


def check_not_a_field(points: np.ndarray, name: str) -> None:
    """Refuse (n, 3) values that their name shows to be colours or normals."""
    words, sample = set(plain_name(name).split()), _sample(points)
    whole = not (sample % 1).any()
    colours = ((sample >= 0) & (sample <= (255 if whole else 1))).all()
    normals = np.allclose(np.linalg.norm(sample, axis=1), 1, atol=0.02)
    if (colours and words & set(NAMES['colour'])
            or normals and words & set(NAMES['normals'])):
        raise DataError(
            'holds colours or normals, by its name and its values. Keep it as '
            'NPY beside their coord.npy or points.npy, or move it away; if it '
            'is a cloud, rename it.')


def check_precision(points: np.ndarray) -> None:
    """Refuse (n, 3) map coordinates whose shape float32 has rounded away."""
    if points.dtype != np.float32 or len(sample := _sample(points)) < 2:
        return
    offset = np.median(np.abs(sample).max(1))
    step, size = np.spacing(offset), np.ptp(sample, axis=0).max()
    if offset > 1e4 and step > _MAX_ROUNDING * size:
        raise DataError(
            f'stores coordinates near {offset:,.0f} as 32-bit floats, which '
            f'rounds a shape of size {size:g} to steps of {step:g}. Export '
            'the original again, moved to the origin or in a format with '
            '64-bit or text coordinates (LAS, XYZ, OBJ).')


def check_degrees(points: np.ndarray) -> None:
    """Refuse (n, 3) points that are a needle at a place on the globe.

    A degree is about 100 km, so it shrinks x and y but not the height.
    """
    if len(sample := _sample(points)) < 2:
        return
    place = np.abs(sample[:, :2]).max(0)
    width, height = np.ptp(sample[:, :2], axis=0).max(), np.ptp(sample[:, 2])
    # 32-bit degrees can round a small object's width to nothing.
    rounded = points.dtype == np.float32 and (place % 1).all()
    if (place.max() <= 360 and place.min() <= 90 and (width or rounded)
            and width < min(height, place.max()) / 500):
        raise DataError(f'has x and y near {sample[0, 0]:g} and '
                        f'{sample[0, 1]:g} that hardly vary, so it {DEGREES}')


def blank_markers(points: np.ndarray) -> None:
    """Set the rows of (n, 3) that stand for missing points to NaN.

    A marker is a repeated value at the end of an axis. It is either one
    point, apart from all others, or a number such as −9999 far beyond them.
    """
    rows = valid_rows(points)
    if len(rows) < 8:
        return
    valid = points[rows]
    low, high = valid.min(0), valid.max(0)
    ends = [(axis, end, at) for axis in np.flatnonzero(low < high)
            for end in (low[axis], high[axis])
            if (at := valid[:, axis] == end).sum() > 1]
    rest = valid[~np.any([at for *_, at in ends], axis=0)] if ends else []
    if len(rest) < 8:
        return
    low, high = np.min(rest, 0), np.max(rest, 0)
    for axis, end, at in ends:
        gap = max(low[axis] - end, end - high[axis]) / (high - low).max()
        single = at.mean() > 0.02 and not np.ptp(valid[at], 0).any()
        reach = 0.1 if (valid[at] == end).all() else 1  # as in −1 −1 −1
        if (single and gap > reach) or (abs(end) >= 99 and gap > 10):
            points[rows[at]] = np.nan
