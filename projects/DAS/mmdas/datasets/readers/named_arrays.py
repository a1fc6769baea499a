"""Telling points, labels and class names apart among a file's arrays.

An array here is anything with `shape` and `dtype` that loads when indexed,
so sizes are checked before any data is read.
"""
import math
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...errors import DataError
from ..cloud import Cloud
from .columns import from_records, from_table
from .contents import Contents
from .fields import NAMES, as_labels, named_fields, plain_name
from .limits import MAX_COLUMNS, MAX_STACK_POINTS, check_count
from .surface import sample_surface

# In order of preference.
_POINT_KEYS = ('clouds', 'points', 'xyz', 'data', 'pos', 'coord', 'coords',
               'cloud', 'pointcloud', 'point cloud', 'pc', 'pts', 'vertices')


def from_named_arrays(arrays: Mapping[str, Any],
                      classes: tuple[str, ...] | None,
                      scans: bool) -> Contents:
    """Read the cloud, or stack of clouds, among named arrays.

    Args:
        arrays (Mapping[str, Any]): Arrays by name, or by path in the file.
        classes (tuple[str, ...], optional): Class names, unless an array
            called `classes` gives them.
        scans (bool): Take a 3-D array for an organised scan when nothing
            says what it is, instead of refusing it.
    """
    arrays = dict(arrays)
    if key := _find(arrays, ['classes']):
        classes = as_names(arrays.pop(key)[...])
    name, points = _pop_points(arrays)
    label_key = _find(arrays, NAMES['label'])
    labels = arrays.pop(label_key) if label_key else None

    if name == 'vertices' and (key := _find(arrays, ['faces', 'triangles'])):
        return sample_surface(as_cloud(points).xyz, arrays[key][...])
    if _is_stack(name, points, labels, scans):
        return _as_stack(points, labels, classes, arrays)
    cloud = as_cloud(points)
    cloud.fields |= _fields(arrays, (len(cloud), ), points.shape[:-1])
    if labels is None or _size(labels) not in (1, len(cloud)):
        return Contents([cloud])
    values, classes = _as_labels(labels, classes)
    if values.size == 1:
        return Contents([cloud], values.ravel().tolist(), classes)
    cloud.fields['label'] = values.ravel()
    return Contents([cloud], classes=classes)


def as_cloud(array: Any) -> Cloud:
    """Read one cloud from (n, C), (H, W, C), channels-first or records."""
    if array.dtype.names or array.dtype.hasobject:
        check_count(_size(array))
        return from_records(array[...])
    axis = _channel_axis(array.shape, allowed=(-1, 0))
    check_count(_size(array) // array.shape[axis])
    table = np.moveaxis(array[...], axis, -1)
    return from_table(table.reshape(-1, array.shape[axis]))


def _fields(arrays: Mapping[str, Any],
            *shapes: tuple[int, ...]) -> dict[str, np.ndarray]:
    """Read the arrays that start with one of the points' own shapes."""
    return named_fields({
        key.rpartition('/')[2]:
        array[...].reshape(-1, *array.shape[len(shape):])
        for key, array in arrays.items() for shape in shapes
        if array.shape[:len(shape)] == shape and not array.dtype.hasobject
        and _size(array) <= MAX_COLUMNS * math.prod(shape)
    })


def as_names(values: Any) -> tuple[str, ...]:
    """Decode class names, stored as a list or as one comma-separated text."""
    names = [value.decode() if isinstance(value, bytes) else str(value)
             for value in np.ravel(values)]
    if np.ndim(values) == 0:
        names = names[0].split(',')
    return tuple(unicodedata.normalize('NFC', name.strip()) for name in names)


def _size(array: Any) -> int:
    return math.prod(array.shape)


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
    if key := _find(arrays, _POINT_KEYS):
        return _base_name(key), arrays.pop(key)
    keys = [key for axis in 'xyz' if (key := _find(arrays, [axis]))]
    if len(keys) == 3:
        axes = [arrays.pop(key) for key in keys]
        check_count(max(map(_size, axes)))
        return 'xyz', np.stack([axis[...] for axis in axes], axis=-1)
    tables = [
        key for key, array in arrays.items()
        if array.dtype.names or array.dtype.hasobject
        or (len(array.shape) > 1 and _base_name(key) not in NAMES['label'])
    ]
    if len(tables) != 1:
        raise DataError(
            'does not say which of its arrays holds the points (it has: '
            f'{", ".join(list(arrays)[:8]) or "none"}). Call that array '
            '`points`, or `data` if it is a stack of clouds.')
    return _base_name(tables[0]), arrays.pop(tables[0])


def _channel_axis(shape: tuple[int, ...], allowed: tuple[int, int]) -> int:
    """Return the first allowed axis that is as short as a point is."""
    for axis in allowed:
        # Only a very short axis shows that an array is transposed.
        most = MAX_COLUMNS if axis == -1 else 9
        if len(shape) in (2, 3) and 3 <= shape[axis] <= most:
            return axis
    raise DataError(
        f'holds an array of shape {shape}, not a list of points. Save x, y '
        'and z as (n, 3) or (H, W, 3); turn a depth image or voxel grid '
        'into points first.')


def _is_stack(name: str, points: Any, labels: Any, scans: bool) -> bool:
    if len(points.shape) != 3:
        return False
    if name in ('data', 'clouds') or (labels is not None
                                      and _size(labels) == points.shape[0]):
        return True
    if scans or name == 'xyz':
        return False
    raise DataError(
        f'has an array {name!r} of shape {points.shape}, which could be a '
        'stack of clouds or one organised scan. Call it `data` for a stack '
        'or `xyz` for a scan.')


def _as_stack(points: Any, labels: Any, classes: tuple[str, ...] | None,
              arrays: Mapping[str, Any]) -> Contents:
    axis = _channel_axis(points.shape, allowed=(-1, 1))
    check_count(_size(points) // points.shape[axis], MAX_STACK_POINTS)
    table = np.moveaxis(points[...], axis, -1)
    count, length, width = table.shape
    whole = from_table(table.reshape(-1, width), slice(0, 3))
    whole.fields |= _fields(arrays, (count, length))
    per_cloud = None
    if labels is not None:
        if labels.shape[:1] != (count, ) or _size(labels) not in (count,
                                                                  len(whole)):
            raise DataError(
                f'has labels of shape {labels.shape} for {count} clouds of '
                f'{length} points. Give one class index per cloud or per '
                'point.')
        values, classes = _as_labels(labels, classes)
        if values.size == count:
            per_cloud = values.ravel().tolist()
            if 'label' in whole.fields:  # parts, which `classes` do not name
                whole.fields['part'] = whole.fields.pop('label')
        else:
            whole.fields['label'] = values.ravel()
    clouds = [whole.take(slice(i * length, (i + 1) * length))
              for i in range(count)]
    return Contents(clouds, per_cloud, classes, collection=True)


def _as_labels(
    labels: Any, classes: tuple[str, ...] | None
) -> tuple[np.ndarray, tuple[str, ...] | None]:
    """Return int64 labels and their names, which text labels bring along."""
    values = labels[...]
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
