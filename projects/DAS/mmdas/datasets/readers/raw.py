"""Headerless `.bin` files of float32 rows, as mmdet3d writes them."""
from pathlib import Path

import numpy as np

from ...errors import DataError
from .columns import from_table
from .contents import Contents
from .formats import register_format
from .limits import MAX_COLUMNS, check_complete, check_count
from .misreads import check_magnitude

_USUAL = ('KITTI has 4, nuScenes 5, ScanNet and SUN RGB-D 6, and '
          'ScanObjectNN 11')


def label_files(path: Path) -> list[Path]:
    """Place SemanticKITTI's labels: beside a sweep, or in its own layout."""
    name = f'{path.stem}.label'
    return [path.with_name(name),
            path.absolute().parent.parent / 'labels' / name]


@register_format('.bin', companions=label_files)
def read_bin(path: Path, columns: int | None) -> Contents:
    """Read rows of `columns` floats, after a leading count if one fits."""
    size = path.stat().st_size
    found = next(filter(Path.is_file, label_files(path)), None)
    labels = np.fromfile(found, '<u4') if found else None
    if columns is None and path.absolute().parent.name == 'velodyne':
        columns = 4
    if columns is None and labels is not None and len(labels):
        columns = None if size % labels.nbytes else size // labels.nbytes
    if columns is None or columns < 3:
        raise DataError(
            'does not record how many values make a point. Say so with '
            f'--bin-columns N, at least 3: {_USUAL}.')
    check_count(size // (4 * columns))
    values = np.fromfile(path, '<f4')
    if width := _counted_width(values):
        if width != columns:
            raise DataError(
                f'starts with a count of {values[0]:.0f} points, which makes '
                f'{width} columns, not {columns}. Set --bin-columns {width}.')
        values = values[1:]
    elif _starts_with_count(values):
        check_complete((len(values) - 1) // columns, int(values[0]))
    if size % 4 or len(values) % columns:
        raise DataError(
            f'has {size:,} bytes, which are not whole rows of {columns} '
            f'float32 values. Check --bin-columns ({_USUAL}), or copy the '
            'file again if it is cut short.')

    cloud = from_table(values.reshape(-1, columns), slice(0, 3))
    check_magnitude(cloud.xyz)
    if width := _likelier_width(values, columns):
        raise DataError(
            f'has values that repeat their pattern every {width}, not every '
            f'{columns}. Check --bin-columns: {_USUAL}.')
    if labels is not None:
        if len(labels) != len(cloud):
            raise DataError(
                f'has {len(cloud):,} points of {columns} values, but '
                f'{found} has {len(labels):,} labels. Check --bin-columns, '
                'or copy both files again.')
        # The class, or 0 for none, is in the lower half.
        classes = (labels & 0xFFFF).astype(np.int64)
        cloud.fields.update(label=np.where(classes > 0, classes, -1),
                            instance=(labels >> 16).astype(np.uint16))
    return Contents([cloud])


def _counted_width(values: np.ndarray) -> int | None:
    """Return the row length if the first value counts the rows after it."""
    if not len(values):
        return None
    for count in (float(values[0]), float(values[:1].view('<i4')[0])):
        if count > 1 and count.is_integer():
            width, rest = divmod(len(values) - 1, int(count))
            if not rest and 3 <= width <= MAX_COLUMNS:
                return width
    return None


def _starts_with_count(values: np.ndarray) -> bool:
    """Tell whether the first value is whole and far above those after it."""
    return bool(len(values) > 1 and float(values[0]).is_integer()
                and 2 * np.abs(values[1:]).max() < values[0] < 1e15)


def _likelier_width(values: np.ndarray, columns: int) -> int | None:
    """Return a row length that plainly fits better than `columns`, if any.

    A wrong length that happens to divide the file deals x, y, z and the
    rest evenly over the columns, whereas true columns differ in level or
    spread. This only ever refuses a file; it never picks the length.
    """
    sample = np.nan_to_num(values[:6000])
    if len(sample) < 90:
        return None
    ranks = np.searchsorted(np.sort(sample), sample) / len(sample)
    traits = np.stack([ranks, np.abs(ranks - 0.5)], axis=1)
    traits = (traits - traits.mean(0)) / (traits.std(0) + 1e-9)

    def explained(width: int) -> float:
        rows = traits[:len(traits) // width * width].reshape(-1, width, 2)
        return float((rows.mean(0)**2).mean() - 2 / len(rows))

    scores = {width: explained(width) for width in range(3, 13)
              if width % columns and not len(values) % width}
    # Multiples of the true length fit as well as it does.
    floor = max(2 * explained(columns), 0.04 + 8 / len(sample)**0.75,
                0.8 * max(scores.values(), default=0))
    return next((width for width in scores if scores[width] > floor), None)
