"""Finding x, y and z among the columns of a table."""
import re
from collections.abc import Mapping, Sequence

import numpy as np

from ...errors import DataError
from ..cloud import Cloud
from .fields import named_fields, plain_name, unnamed_fields

# Words that may stand beside an axis, as in `pos_x` or `X coordinate mm`.
_FILLER = {'pos', 'position', 'point', 'points', 'pt', 'coord', 'coords',
           'coordinate', 'koordinate', 'vertex', 'location', 'world', 'global',
           'm', 'mm', 'cm', 'um', 'µm', 'in', 'inch', 'ft'}
# As in `Xw` or `x_cam`, but not the `xn` of a normal.
_TAGGED_X = re.compile(r'x ?[a-mo-z\d]\w{0,4}')
_PARAVIEW = {f'points {i}': axis for i, axis in enumerate('xyz')}
_AXIS_NAMES = (('x', 'px', 'posx', 'easting', 'east', 'e'),
               ('y', 'py', 'posy', 'northing', 'north', 'n'),
               ('z', 'pz', 'posz', 'elevation', 'elev', 'height', 'h', 'up'))


def named_axes(names: Sequence[str]) -> list[int] | None:
    """Return the positions of x, y and z, or None if one is not named."""
    words = [_key_word(name) for name in names]
    endings = [word[1:] for word in words if _TAGGED_X.fullmatch(word)
               and {f'y{word[1:]}', f'z{word[1:]}'} <= set(words)]
    if len(endings) == 1 and 'x' not in words:
        return [words.index(axis + endings[0]) for axis in 'xyz']
    axes = []
    for aliases in _AXIS_NAMES:
        word = next((alias for alias in aliases if alias in words), None)
        if word is None:
            return None
        found = [i for i, other in enumerate(words) if other == word]
        if len(found) > 1:
            raise DataError(
                f'has {len(found)} columns that could be {aliases[0]}: '
                f'{", ".join(names[i] for i in found)}. Keep or rename one.')
        axes += found
    return axes


def _key_word(name: str) -> str:
    name = plain_name(name)
    words = _PARAVIEW.get(name, name).split()
    return ' '.join(word for word in words if word not in _FILLER)


def unnamed_axes(table: np.ndarray) -> slice:
    """Locate x, y and z in an (n, C) table: first, or after a point ID."""
    if table.shape[1] == 3:
        return slice(0, 3)
    head = table[np.isfinite(table[:, :4]).all(1), :4]
    whole = (head == np.round(head)).all(0)
    if not whole[0] and _counts_time(head):
        raise DataError(
            f'has {table.shape[1]} unnamed columns, and the first rises '
            'steadily, as a time does. Keep only x, y and z, or give them '
            'those names in a header line.')
    if not whole[0] or len(head) < 2:
        return slice(0, 3)
    ids = np.unique(head[:, 0])
    distinct = len(ids) == len(head)
    if distinct and (not whole[1:3].all() or (ids == head[:, 0]).all()
                     or ids[-1] - ids[0] == len(ids) - 1):
        return slice(1, 4)
    if whole[:3].all():
        return slice(0, 3)
    raise DataError(
        f'has {table.shape[1]} unnamed columns, and the first holds repeated '
        'whole numbers, which could be x or a label. Keep only x, y and z, '
        'or name the columns in a header line.')


def _counts_time(table: np.ndarray) -> bool:
    """Tell a first column that rises from the x of sorted points: it takes
    steps alike, or is far larger than the others."""
    steps = np.diff(table[:, 0])
    return bool(len(steps) >= 8 and steps.min() >= 0 and (
        np.ptp(np.percentile(steps, [25, 75])) < np.median(steps) / 2
        or table[0, 0] > 50 * np.abs(table[:, 1:3]).max()))


def as_coordinates(values: np.ndarray) -> np.ndarray:
    """Copy to native floats, float32 only where the file had no more."""
    if values.dtype.kind not in 'fiu':
        raise DataError(f'holds values of type {values.dtype}, not '
                        'coordinates. Save the points as floats.')
    narrow = values.dtype.kind == 'f' and values.dtype.itemsize <= 4
    return np.array(values, np.float32 if narrow else np.float64, order='C')


def from_table(table: np.ndarray, axes: slice | None = None) -> Cloud:
    """Read a cloud from (n, C) unnamed columns."""
    table = as_coordinates(table)
    axes = axes or unnamed_axes(table)
    return Cloud(np.ascontiguousarray(table[:, axes]),
                 unnamed_fields(table, axes.stop))


def from_columns(columns: Mapping[str, np.ndarray]) -> Cloud:
    """Read a cloud from named arrays of n rows."""
    names = list(columns)
    axes = named_axes(names)
    if axes is None:
        raise DataError(f'has no x, y and z among its fields '
                        f'({", ".join(names)}). Export it with coordinates.')
    fields = dict(columns)
    xyz = np.stack([fields.pop(names[axis]) for axis in axes], axis=1)
    return Cloud(as_coordinates(xyz), named_fields(fields))


def from_records(records: np.ndarray) -> Cloud:
    """Read a cloud from a structured array."""
    records = records.reshape(-1)
    return from_columns({name: records[name]
                         for name in records.dtype.names or ()})


def text_records(rows: list[str], record: np.dtype) -> np.ndarray:
    """Read lines of numbers between spaces as a structured array."""
    return np.loadtxt((row.replace(',', '.') for row in rows), record,
                      comments=None, ndmin=1)
