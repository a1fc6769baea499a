"""Recognising colour, intensity, normals and labels among a file's fields."""
import math
import re
from collections.abc import Mapping

import numpy as np

from ...errors import DataError

# The names of each field as one array, in order of preference.
NAMES = dict(
    colour=('colour', 'colours', 'color', 'colors', 'rgb', 'rgba'),
    normals=('normals', 'normal'),
    intensity=('intensity', 'intensities', 'reflectance', 'reflectivity',
               'remission', 'remissions', 'strength', 'i'),
    label=('label', 'labels', 'seg', 'pid', 'label seg', 'segment', 'class',
           'classification', 'semantic', 'semantic label', 'class id',
           'label id'))
# The names of their components, where each has a column.
_COMPONENTS = dict(
    colour=(('red', 'green', 'blue'), ('r', 'g', 'b'), ('rf', 'gf', 'bf'),
            ('diffuse red', 'diffuse green', 'diffuse blue')),
    normals=(('nx', 'ny', 'nz'), ('normal x', 'normal y', 'normal z')))
_NO_LABEL = (65_535, 255)  # −1, in unsigned fields
BRACKETS = re.compile(r'\(.*?\)|\[.*?\]')


def plain_name(name: str) -> str:
    """Drop a name's case, punctuation, unit and CloudCompare's `scalar_`."""
    words = re.findall(r'[^\W_]+', BRACKETS.sub('', name))
    return ' '.join(words).lower().removeprefix('scalar ')


def named_fields(columns: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Give the fields of a `Cloud` from arrays of n rows, by their names."""
    fields = {name: np.array(values, values.dtype.newbyteorder('='))
              for name, values in columns.items()}
    numeric = {plain_name(name): name for name in reversed(fields)
               if fields[name].dtype.kind in 'fiub'}
    known = {}
    for field, choices in _COMPONENTS.items():
        for names in choices:
            if field not in known and numeric.keys() >= set(names):
                known[field] = np.stack(
                    [fields.pop(numeric[name]) for name in names], axis=1)
    for field, aliases in NAMES.items():
        for name in (numeric[alias] for alias in aliases if alias in numeric):
            if field not in known and (
                    values := _as_field(field, fields[name])) is not None:
                known[field] = values
                del fields[name]
    # What only shares a name with a known field must not pass for it.
    return known | {name + '_' * (name in NAMES): values
                    for name, values in fields.items()}


def _as_field(field: str, values: np.ndarray) -> np.ndarray | None:
    """Give the values the shape of a known field, if they can have it."""
    values = values.reshape(len(values), math.prod(values.shape[1:]))
    width = values.shape[1]
    if field == 'colour' and width == 1 and values.itemsize == 4:
        return values.view(np.uint8)[:, 2::-1].copy()  # as PCL packs them
    if field in _COMPONENTS:
        return values[:, :3] if width in (3, 4) else None
    if width > 1:
        return None
    if field == 'label':
        return as_labels(values[:, 0]) if are_whole(values) else None
    return values[:, 0]


def are_whole(values: np.ndarray) -> bool:
    """Tell whether all values, other than NaN, are whole numbers."""
    return values.dtype.kind != 'f' or not (values % 1 > 0).any()


def as_labels(values: np.ndarray, num_names: int = 0) -> np.ndarray:
    """Give int64 labels, with −1 for NaN, negatives, 255 and 65,535.

    These two are classes like any other where higher ones occur or have names.
    """
    if not are_whole(values):
        raise DataError(
            f'has the label {values[values % 1 > 0][0]}, which is not a '
            'whole number. Store class indices.')
    labels = np.where((values >= 0) & (values < 2**31 - 1), values,
                      np.int64(-1)).astype(np.int64)
    for value in _NO_LABEL:
        if labels.max(initial=num_names) <= value:
            labels[labels == value] = -1
    return labels


def could_be_labels(values: np.ndarray) -> bool:
    """Tell whether an (n,) field holds a few whole numbers, much repeated."""
    sample = values[::len(values) // 5000 + 1]
    return (values.ndim == 1 and values.dtype.kind in 'fiu'
            and bool(sample.any()) and are_whole(sample)
            and len(np.unique(sample)) <= min(50, len(sample) // 10))


def unnamed_fields(table: np.ndarray,
                   first: int = 3) -> dict[str, np.ndarray]:
    """Give the fields in the columns that follow x, y and z.

    Three columns of unit vectors are normals. Of the others, three are a
    colour, and one, or the first of two or four, is an intensity. A column
    that could hold labels is never taken for something to learn from.

    Args:
        table (np.ndarray): Shape (n, C).
        first (int): The first column after z.
    """
    left = list(range(first, table.shape[1]))
    sample = table[::len(table) // 1000 + 1].astype(np.float64)
    fields, other = {}, list(range(first - 3))
    for i in left[:-2]:
        lengths = np.linalg.norm(sample[:, i:i + 3], axis=1)
        lengths = lengths[lengths > 0]
        if len(lengths) and (np.abs(lengths - 1) < 0.02).mean() > 0.9:
            fields['normals'] = table[:, i:i + 3].copy()
            del left[i - first:i - first + 3]
            break
    if len(left) == 4 and could_be_labels(table[:, left[3]]) and not (
            could_be_labels(table[:, left[2]])):
        other.append(left.pop())
    if len(left) in (3, 4) and not (sample[:, left[-3:]] < 0).any():
        fields['colour'] = table[:, left[-3:]]
        del left[-3:]
    if len(left) in (1, 2) and not could_be_labels(table[:, left[0]]):
        fields['intensity'] = table[:, left.pop(0)].copy()
    return fields | {f'column_{i + 1}': table[:, i].copy()
                     for i in sorted(other + left)}
