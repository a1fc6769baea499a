"""Checks on points that would be read without error, and wrongly."""
import re
from pathlib import Path

import numpy as np

from ...errors import DataError
from ..cloud import Cloud
from ..preprocess import valid_rows
from .fields import NAMES, plain_name

# The coarsest rounding that leaves a shape, as a share of its size.
_MAX_ROUNDING = 1 / 32
_MAP_OFFSET = 1e4
_NEEDLE = 30  # The least height over width that degrees give a shape.
_MARKERS = [999, 9999, 99_999, 999_999, 32_767, 32_768, 65_535]
_CLOUD_INDEX = re.compile(r'batch|(batch|cloud|sample|shape) ?(id|idx|index)')
DEGREES = ('gives latitude and longitude in degrees, which distort a shape. '
           'Project it to metres (UTM, for example) with PDAL or QGIS.')
JOINED = ('holds several clouds end to end, going by its {!r}. Save each in '
          'a file of its own or, if they are one, remove that.')


def _sample(points: np.ndarray) -> np.ndarray:
    sample = points[::len(points) // 1000 + 1]
    return sample[valid_rows(sample)]


def check_cloud(cloud: Cloud, path: Path) -> None:
    """Refuse what is not the coordinates of one shape."""
    for name, values in cloud.fields.items():
        if (_CLOUD_INDEX.fullmatch(plain_name(name))
                and len(np.unique(values)) > 1):
            raise DataError(JOINED.format(name))
    if len(sample := _sample(cloud.xyz)) < 2:
        return
    if np.abs(sample).max() > _MAP_OFFSET:
        check_magnitude(sample)
        check_precision(cloud.xyz)
    _check_degrees(sample)
    if cloud.fields.keys() <= {'column_4'}:  # which may be alpha
        _check_not_a_field(sample, path)


def _check_not_a_field(sample: np.ndarray, path: Path) -> None:
    words = set(plain_name(re.sub('(?<=[a-z])(?=[A-Z])', ' ',
                                  path.stem)).split())
    words |= {path.parent.name.lower()} - {'normal'}  # which is often a class
    colours = words & set(NAMES['colour']) and sample.min() >= 0 and (
        sample.max() <= (1 if (sample % 1).any() else 65_535))
    normals = words & {'n', 'nrm', *NAMES['normals']} and np.allclose(
        np.linalg.norm(sample, axis=1), 1, atol=0.02)
    if colours or normals:
        raise DataError(
            'holds colours or normals, by its name and its values. Keep it as '
            'NPY beside their coord.npy or points.npy, or move it away; if it '
            'is a cloud, rename it.')


def check_magnitude(points: np.ndarray) -> None:
    """Refuse what bytes of another type or order decode to."""
    # Sensors mark a missing return with the largest float32.
    if ((np.abs(points) > 1e15) & (np.abs(points) < 1e38)).mean() > 0.02:
        raise DataError(
            'has coordinates beyond 1e15, so it does not hold float32 values, '
            'or the type and byte order that it declares. Export it again.')


def check_precision(points: np.ndarray) -> None:
    """Refuse (n, 3) map coordinates whose shape float32 has rounded away."""
    if points.dtype != np.float32 or len(sample := _sample(points)) < 2:
        return
    offset = np.median(np.abs(sample).max(1))
    step, size = np.spacing(offset), np.ptp(sample, axis=0).max()
    if offset > _MAP_OFFSET and step > _MAX_ROUNDING * size:
        raise DataError(
            f'stores coordinates near {offset:,.0f} as 32-bit floats, which '
            f'rounds a shape of size {size:g} to steps of {step:g}. Export '
            'the original again, moved to the origin or in a format with '
            '64-bit or text coordinates (LAS, XYZ, OBJ).')


def _check_degrees(sample: np.ndarray) -> None:
    """Refuse points that are a needle at a place on the globe.

    A degree is about 100 km, so it shrinks x and y but not the height.
    """
    columns = sample.T.copy()
    low, high = columns.min(1), columns.max(1)
    width, height = max(high[:2] - low[:2]), high[2] - low[2]
    if _NEEDLE * width >= height:
        return
    place = np.maximum(high, -low)[:2]
    # 32-bit degrees can round a small object's width to nothing.
    rounded = sample.dtype == np.float32 and (place % 1).all()
    # What is a centimetre wide, and metres away, need not be so slender.
    slender = _NEEDLE if width < 0.01 and place.max() > 5 else 500
    if (place.max() <= 360 and place.min() <= 90 and (width or rounded)
            and width < min(height, place.max()) / slender):
        raise DataError(f'has x and y near {sample[0, 0]:g} and '
                        f'{sample[0, 1]:g} that hardly vary, so it {DEGREES}')


def blank_hidden(cloud: Cloud) -> None:
    """Set the points that a flag deletes, and unseen splats, to NaN."""
    fields = {plain_name(name): x for name, x in cloud.fields.items()
              if x.ndim == 1 and x.dtype.kind in 'fiub'}
    for name, gone in dict(withheld=1, deleted=1, invalid=1, valid=0).items():
        if name in fields:
            cloud.xyz[fields[name] == gone] = np.nan
    if 'opacity' in fields and fields.keys() & {'scale 0', 'f dc 0', 'scales'}:
        opacity = fields['opacity']
        logits = opacity.min() < 0 or opacity.max() > 1
        cloud.xyz[opacity < (-3 if logits else 0.05)] = np.nan  # 5%


def blank_markers(points: np.ndarray) -> None:
    """Set the rows of (n, 3) that stand for missing points to NaN."""
    _blank_usual_markers(points)
    _blank_repeated_ends(points)


def _blank_usual_markers(points: np.ndarray) -> None:
    """Find −9999 and the like, well outside the other values of an axis."""
    far = np.abs(points) >= _MARKERS[0]
    for axis, values in enumerate(points.T if far.any() else ()):
        if not far[:, axis].any():
            continue
        usual = np.isin(np.abs(values), _MARKERS)
        rest = values[~usual & np.isfinite(values)] if usual.any() else []
        if len(np.unique(rest[::len(rest) // 1000 + 1])) >= 8:
            low, high = np.percentile(rest, [1, 99])
            points[usual & (np.abs(values - (low + high) / 2)
                            > 3 * (high - low))] = np.nan


def _blank_repeated_ends(points: np.ndarray) -> None:
    """Find a repeated value at the end of an axis that is either one point,
    apart from all others, or zero or a large number far beyond them."""
    rows = valid_rows(points)
    if len(rows) < 8:
        return
    valid = points if len(rows) == len(points) else points.take(rows, 0)
    low, high = np.transpose([(x.min(), x.max()) for x in valid.T])
    ends = [(axis, end, at) for axis in np.flatnonzero(low < high)
            for end in (low[axis], high[axis])
            if (at := valid[:, axis] == end).sum() > 1]
    if not ends:
        return
    rest = valid.compress(~np.any([at for *_, at in ends], axis=0), 0)
    if len(rest) < 8:
        return
    low, high = np.transpose([(x.min(), x.max()) for x in rest.T])
    blank = np.zeros(len(rows), bool)
    for axis, end, at in ends:
        gap = max(low[axis] - end, end - high[axis]) / (high - low).max()
        single = at.mean() > 0.02 and not np.ptp(valid[at], 0).any()
        reach = 0.1 if (valid[at] == end).all() else 1  # as in −1 −1 −1
        if (single and gap > reach) or (not 0 < abs(end) < 99 and gap > 10):
            blank |= at
    points[rows[blank]] = np.nan
