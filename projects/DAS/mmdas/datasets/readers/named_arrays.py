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
from .columns import as_coordinates, from_records, unnamed_axes
from .contents import Contents
from .limits import MAX_COLUMNS, MAX_STACK_POINTS, check_count
from .surface import sample_surface

# In order of preference.
_POINT_KEYS = ('clouds', 'points', 'xyz', 'data', 'pos', 'coord', 'coords',
               'cloud', 'pointcloud', 'point_cloud', 'pc', 'pts', 'vertices')
_LABEL_KEYS = ('label', 'labels', 'seg', 'pid', 'label_seg', 'segment')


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
    if key := _find(arrays, ['classes']):
        classes = as_names(arrays[key][...])
    label_key = _find(arrays, _LABEL_KEYS)
    labels = arrays[label_key] if label_key else None
    name, points = _find_points(arrays)

    if name == 'vertices' and (key := _find(arrays, ['faces', 'triangles'])):
        return sample_surface(as_cloud(points).clouds[0], arrays[key][...])
    if _is_stack(name, points, labels, scans):
        return _as_stack(points, labels, classes)
    contents = as_cloud(points)
    if labels is not None and _size(labels) == len(contents.clouds[0]):
        values, contents.classes = _as_labels(labels, classes)
        contents.labels = [values.reshape(-1)]
    return contents


def as_cloud(array: Any) -> Contents:
    """Read one cloud from (n, C), (H, W, C), channels-first or records."""
    if array.dtype.names or array.dtype.hasobject:
        check_count(_size(array))
        return from_records(array[...])
    axis = _channel_axis(array.shape, allowed=(-1, 0))
    check_count(_size(array) // array.shape[axis])
    table = as_coordinates(np.moveaxis(array[...], axis, -1))
    table = table.reshape(-1, array.shape[axis])
    return Contents([np.ascontiguousarray(table[:, unnamed_axes(table)])])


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
    return key.rpartition('/')[2].lower()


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


def _find_points(arrays: Mapping[str, Any]) -> tuple[str, Any]:
    """Return the name and the array of the coordinates."""
    if key := _find(arrays, _POINT_KEYS):
        return _base_name(key), arrays[key]
    axes = [arrays[key] for axis in 'xyz' if (key := _find(arrays, [axis]))]
    if len(axes) == 3:
        check_count(max(map(_size, axes)))
        return 'xyz', np.stack([axis[...] for axis in axes], axis=-1)
    tables = [
        key for key, array in arrays.items()
        if array.dtype.names or array.dtype.hasobject
        or (len(array.shape) > 1 and _base_name(key) not in _LABEL_KEYS)
    ]
    if len(tables) != 1:
        raise DataError(
            'does not say which of its arrays holds the points (it has: '
            f'{", ".join(list(arrays)[:8]) or "none"}). Call that array '
            '`points`, or `data` if it is a stack of clouds.')
    return _base_name(tables[0]), arrays[tables[0]]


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


def _as_stack(points: Any, labels: Any,
              classes: tuple[str, ...] | None) -> Contents:
    axis = _channel_axis(points.shape, allowed=(-1, 1))
    check_count(_size(points) // points.shape[axis], MAX_STACK_POINTS)
    clouds = as_coordinates(
        points[:, :, :3] if axis == -1 else points[:, :3].swapaxes(1, 2))
    count, length = clouds.shape[:2]
    if labels is None:
        return Contents(list(clouds), None, classes, collection=True)
    if labels.shape[:1] != (count,) or _size(labels) not in (count,
                                                             count * length):
        raise DataError(
            f'has labels of shape {labels.shape} for {count} clouds of '
            f'{length} points. Give one class index per cloud or per point.')
    values, classes = _as_labels(labels, classes)
    rows = (values.ravel().tolist() if values.size == count
            else list(values.reshape(count, length)))
    return Contents(list(clouds), rows, classes, collection=True)


def _as_labels(
    labels: Any, classes: tuple[str, ...] | None
) -> tuple[np.ndarray, tuple[str, ...] | None]:
    """Return int64 labels and their names, which text labels bring along."""
    values = labels[...]
    if values.dtype.kind in 'OSU':
        names, indices = np.unique(values, return_inverse=True)
        return indices.astype(np.int64), as_names(names)
    indices = values.astype(np.int64)
    if (indices != values).any():
        raise DataError(
            f'has the label {values[indices != values][0]}, which is not a '
            'whole number. Store class indices.')
    if classes is not None and indices.max(initial=-1) >= len(classes):
        raise DataError(
            f'has the label {indices.max()} but only {len(classes)} class '
            'names. Number the classes from 0, and name each in `classes` '
            'or shape_names.txt.')
    return indices, classes
