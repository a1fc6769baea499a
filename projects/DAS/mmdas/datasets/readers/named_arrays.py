"""Telling points, fields and class names apart among a file's arrays."""
import math
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...errors import DataError
from .contents import Contents
from .fields import NAMES, as_labels, named_fields, plain_name
from .limits import MAX_COLUMNS, check_count
from .misreads import JOINED
from .stacks import from_array
from .surface import sample_surface

# In order of preference.
POINT_NAMES = ('clouds', 'points', 'xyz', 'data', 'pos', 'coord', 'coords',
               'cloud', 'pointcloud', 'point cloud', 'pc', 'pts', 'vertices')
_BOUNDS = ('offset', 'offsets', 'ptr', 'lengths', 'counts', 'splits')


def from_named_arrays(arrays: Mapping[str, Any],
                      classes: tuple[str, ...] | None = None) -> Contents:
    """Read the cloud, or stack of clouds, among named arrays.

    Args:
        arrays (Mapping[str, Any]): Lazy arrays by name, or by their path in
            the file.
        classes (tuple[str, ...], optional): Class names, unless an array
            called `classes` gives them.
    """
    arrays = dict(arrays)
    if key := _find(arrays, ['classes']):
        classes = as_names(arrays.pop(key)[...])
    name, points = _pop_points(arrays)
    if name == 'vertices' and (key := _find(arrays, ['faces', 'triangles'])):
        return sample_surface(from_array(points, False).clouds[0],
                              arrays[key][...])
    labels = arrays.pop(_find(arrays, NAMES['label']) or '', None)
    stack = name in ('data', 'clouds') or (
        labels is not None and _size(labels) == points.shape[0])
    contents = from_array(points, stack or None)
    count, length = len(contents.clouds), sum(map(len, contents.clouds[:1]))
    for key in filter(None, (_find(arrays, [name]) for name in _BOUNDS)):
        if count == 1 and 2 < _size(arrays[key]) < length and length in (
                (bounds := arrays[key][...]).flat[-1], bounds.sum()):
            raise DataError(JOINED.format(key))
    fields = named_fields({
        key.rpartition('/')[2]: values for key, array in arrays.items()
        if (values := _per_point(array, count * length)) is not None})
    if labels is not None:
        values, contents.classes = _as_labels(labels[...].ravel(), classes)
        if len(values) == count:
            contents.labels = values.tolist()
            if 'label' in fields:  # parts, which the class names are not for
                fields['part'] = fields.pop('label')
        elif len(values) == count * length:
            fields['label'] = values
        elif contents.collection:
            raise DataError(
                f'has labels of shape {labels.shape} for {count} clouds of '
                f'{length} points. Give one class index per cloud or per '
                'point.')
    for i, cloud in enumerate(contents.clouds):
        cloud.fields |= {name: values[i * length:(i + 1) * length]
                         for name, values in fields.items()}
    return contents


def as_names(values: Any) -> tuple[str, ...]:
    """Decode class names, stored as a list or as one comma-separated text."""
    names = [value.decode() if isinstance(value, bytes) else str(value)
             for value in np.ravel(values)]
    if np.ndim(values) == 0:
        names = names[0].split(',')
    return tuple(unicodedata.normalize('NFC', name.strip()) for name in names)


def _size(array: Any) -> int:
    return math.prod(array.shape)


def _per_point(array: Any, count: int) -> np.ndarray | None:
    """Load an array as `count` rows, if its first axes make as many."""
    if not array.dtype.hasobject and _size(array) <= MAX_COLUMNS * count:
        for axes in (1, 2):
            if math.prod(array.shape[:axes]) == count > 1:
                return array[...].reshape(count, *array.shape[axes:])
    return None


def _base_name(key: str) -> str:
    return plain_name(key.rpartition('/')[2])


def _find(arrays: Mapping[str, Any], names: Sequence[str]) -> str | None:
    """Return the key of the array with the first of `names` that occurs."""
    for name in names:
        keys = [key for key in arrays if _base_name(key) == name]
        if len(keys) > 1:
            raise DataError(
                f'has several arrays called {name!r} ({keys[0]}, {keys[1]}). '
                'Save each in a file of its own, such as train.h5 and '
                'test.h5.')
        if keys:
            return keys[0]
    return None


def _pop_points(arrays: dict[str, Any]) -> tuple[str, Any]:
    """Take out the coordinates, and return their name and array."""
    if key := _find(arrays, POINT_NAMES):
        return _base_name(key), arrays.pop(key)
    keys = [key for axis in 'xyz' if (key := _find(arrays, [axis]))]
    if len(keys) == 3:
        check_count(max(_size(arrays[key]) for key in keys))
        return 'xyz', np.stack([arrays.pop(key)[...] for key in keys], -1)
    tables = [
        key for key, array in arrays.items()
        if (array.dtype.names or array.dtype.hasobject or len(array.shape) > 1)
        and not any(_base_name(key) in names for names in NAMES.values())
    ]
    if len(tables) != 1:
        raise DataError(
            'does not say which of its arrays holds the points (it has: '
            f'{", ".join(list(arrays)[:8]) or "none"}). Call that array '
            '`points`, or `data` if it is a stack of clouds.')
    return _base_name(tables[0]), arrays.pop(tables[0])


def _as_labels(
    values: np.ndarray, classes: tuple[str, ...] | None
) -> tuple[np.ndarray, tuple[str, ...] | None]:
    """Return int64 labels and their names, which text labels bring along."""
    if values.dtype.kind in 'OSU':
        names, indices = np.unique(values, return_inverse=True)
        return indices.astype(np.int64), as_names(names)
    indices = as_labels(values, len(classes or ()))
    if classes is not None and indices.max(initial=-1) >= len(classes):
        raise DataError(
            f'has the label {indices.max()} but only {len(classes)} class '
            'names. Number the classes from 0, and name each in `classes` '
            'or shape_names.txt.')
    return indices, classes
