"""Writing a file again, in its own format and with labels added.

Each writer loads the original with the library that reads it, so whatever
else the file holds comes along.
"""
import re
import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..palette import class_colours
from .las_writer import highest_class, rewrite_las
from .readers import Contents
from .readers.dialect import load_table
from .readers.fields import plain_name
from .readers.formats import companions_of
from .readers.pcd import load_pcd
from .readers.ply import load_ply
from .readers.stacks import channel_axis
from .readers.text import TEXT_SUFFIXES, find_header


@dataclass
class Labelled:
    """A file, and the answers for its clouds.

    Attributes:
        path (Path): The file.
        contents (Contents): What was read from it.
        classes (Sequence[str]): The class names.
        labels (np.ndarray): Indices into them, or −1: one for each cloud, or
            for each point of all the clouds in turn.
        confidences (np.ndarray): Of the same shape.
        codes (Sequence[int]): What each class of a scene is written as.
    """

    path: Path
    contents: Contents
    classes: Sequence[str]
    labels: np.ndarray
    confidences: np.ndarray
    codes: Sequence[int] = ()

    @property
    def ids(self) -> list[int]:
        """The codes, or the classes' places unless their names are numbers."""
        if self.codes or all(re.fullmatch('[0-9]{1,4}', name)
                             for name in self.classes):
            return list(map(int, self.codes or self.classes))
        return list(range(len(self.classes)))

    def per_point(self, values: np.ndarray) -> np.ndarray:
        """Repeat the value of a cloud for each of its points."""
        lengths = list(map(len, self.contents.clouds))
        return np.repeat(values, lengths) if len(values) == len(
            lengths) else values

    def fields(self) -> dict[str, np.ndarray]:
        """Give each point's ``label`` and ``confidence``."""
        ids = np.array([*self.ids, -1], np.int32)
        return dict(label=self.per_point(ids[self.labels]),
                    confidence=np.asarray(self.per_point(self.confidences),
                                          'f4'))


Writer = Callable[[Labelled, Path], None]


def points_only(source: Path, out: Path) -> dict[Path, Writer]:
    """Plan to write a file's points and labels as ``out.ply``."""
    return {out.with_name(f'{out.name}.ply'): _write_points}


def own_format(source: Path, out: Path) -> dict[Path, Writer]:
    """Plan to write a file as ``out``, with its labels inside it or, if its
    format has no room for them, in a file beside it."""
    suffix = source.suffix.lower()
    if suffix in _WRITERS:
        return {out: _WRITERS[suffix]}
    if suffix == '.bin':
        return {out: _copy, out.with_suffix('.label'): _write_label}
    alone = not any(map(Path.is_file, companions_of(source)))
    return ({out: _copy} if alone else {}) | points_only(source, out)


def _joined(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    """Add arrays to others, renaming those that they would hide."""
    return {_kept_name(name, old, new): old[name] for name in old} | dict(new)


def _kept_name(name: str, old: Any, new: Any) -> str:
    if plain_name(name) not in map(plain_name, new):
        return name
    while (name := f'original_{name}') in old:
        pass
    return name


def _records(old: np.ndarray | dict, new: Mapping[str, Any]) -> np.ndarray:
    if isinstance(old, np.ndarray):
        old = {name: old[name].reshape(-1, *old.dtype[name].shape)
               for name in old.dtype.names or ()}
    columns = _joined(old, new)
    records = np.empty(len(next(iter(new.values()))), [
        (name, x.dtype, x.shape[1:]) for name, x in columns.items()])
    for name, values in columns.items():
        records[name] = values
    return records


def _ply_fields(file: Labelled, coloured: bool) -> dict[str, np.ndarray]:
    """Give the answers and, to points without a colour, that of the class."""
    colours = (255 * class_colours(len(file.classes))).astype(np.uint8)
    channels = colours[file.per_point(file.labels)].T
    fields = file.fields()
    if file.codes:  # CloudCompare loads fields of such names unasked.
        fields = {f'scalar_{name}': x for name, x in fields.items()}
    return fields | ({} if coloured else dict(
        zip(('red', 'green', 'blue'), channels, strict=True)))


def _legend(file: Labelled) -> list[str]:
    return [f'label {i}: {name!a}'
            for i, name in zip(file.ids, file.classes, strict=True)]


def _write_points(file: Labelled, out: Path) -> None:
    """Write the points that were read, whatever their format was, as PLY."""
    from plyfile import PlyData, PlyElement

    clouds = file.contents.clouds
    xyz = np.concatenate([cloud.xyz for cloud in clouds], dtype=np.float64)
    columns = dict(zip('xyz', xyz.T, strict=True))
    for field, names in dict(colour=('red', 'green', 'blue'),
                             normals=('nx', 'ny', 'nz'),
                             intensity=('intensity', )).items():
        if field in clouds[0].fields:
            values = np.concatenate([cloud.fields[field] for cloud in clouds])
            values = values.astype('u1' if values.dtype == 'u1' else 'f4')
            columns.update(zip(names, values.reshape(len(xyz), -1).T,
                               strict=True))
    vertices = _records(columns, _ply_fields(file, 'red' in columns))
    PlyData([PlyElement.describe(vertices, 'vertex')],
            comments=_legend(file)).write(str(out))


def _write_ply(file: Labelled, out: Path) -> None:
    from plyfile import PlyElement
    from scipy.spatial import KDTree

    ply, (cloud, ) = load_ply(file.path), file.contents.clouds
    vertex = ply['vertex']
    fields = _ply_fields(file, 'red' in vertex or 'colour' in cloud.fields)
    if file.contents.mesh:
        corners = np.nan_to_num(np.stack([vertex[axis] for axis in 'xyz'], 1))
        nearest = KDTree(cloud.xyz).query(corners)[1]
        fields = {name: values[nearest] for name, values in fields.items()}
    ply.elements = [
        PlyElement.describe(_records(vertex.data, fields), 'vertex')
        if element is vertex else element for element in ply.elements]
    ply.comments = [*ply.comments, *_legend(file)]
    ply.write(str(out))


def _write_pcd(file: Labelled, out: Path) -> None:
    from pypcd4 import PointCloud

    old = load_pcd(file.path)
    records = _records(old.pc_data, file.fields())
    names = records.dtype.names or ()
    meta = old.metadata.derive(
        fields=names, count=(1, ) * len(names),
        size=tuple(records[name].itemsize for name in names),
        type=tuple(records[name].dtype.kind.upper() for name in names))
    # pypcd4 writes text with ten decimals, which would lose packed colours.
    text = meta.data == 'ascii'
    PointCloud(meta, records).save(out, type(meta.data)('binary') if text
                                   else meta.data)


def _write_las(file: Labelled, out: Path) -> None:
    fields = file.fields()
    if file.codes and max(file.codes) <= highest_class(file.path):
        fields['classification'] = fields.pop('label')
    elif file.codes:
        print(f'Note: the classification of {file.path} has no room for the '
              f'code {max(file.codes)}, so the codes are in a field `label`.',
              file=sys.stderr)
    rewrite_las(file.path, out, fields, _kept_name)


def _write_npy(file: Labelled, out: Path) -> None:
    array, fields = np.load(file.path), file.fields()
    if array.dtype.names:
        array = _records(array, fields).reshape(array.shape)
    else:
        axis = channel_axis(array.shape)
        labels = fields['label'].reshape(array.take([0], axis).shape)
        array = np.concatenate([array, labels.astype(np.int16)], axis)
    with open(out, 'wb') as stream:
        np.save(stream, array)


def _arrays(file: Labelled) -> dict[str, np.ndarray]:
    """Give the answers as an NPZ or H5 file holds labels."""
    count = len(file.contents.clouds)
    shape = (count, -1) if 1 < count < len(file.labels) else (-1, )
    return dict(label=file.labels.astype(np.int32).reshape(shape),
                confidence=file.confidences.astype('f4').reshape(shape),
                classes=np.array([name.encode() for name in file.classes]))


def _write_npz(file: Labelled, out: Path) -> None:
    with np.load(file.path) as old, open(out, 'wb') as stream:
        np.savez_compressed(stream, **_joined(old, _arrays(file)))


def _write_h5(file: Labelled, out: Path) -> None:
    import h5py

    _copy(file, out)
    arrays = _arrays(file)
    with h5py.File(out, 'r+', locking=False) as h5:
        paths: list[str] = []
        h5.visit(paths.append)
        for path in reversed(paths):
            group, slash, name = path.rpartition('/')
            if plain_name(name) in arrays:
                h5.move(path, group + slash + _kept_name(
                    name, h5[group or '/'], arrays))
        if 'classes' in h5.attrs:
            h5.attrs['original_classes'] = h5.attrs.pop('classes')
        h5.update(arrays)


def _write_text(file: Labelled, out: Path) -> None:
    table = load_table(file.path)
    lines, separator = table.lines, table.separator
    if header := find_header(table):
        i, mark, _ = header
        names = re.sub(r'(?i)\b(scalar_)?label\b', r'original_\g<0>', lines[i])
        lines[i] = f'{names.rstrip(mark + " ")}{mark}label'
    # Some programs end every line in a separator.
    closed = all(lines[i].endswith(separator) for i in table.rows)
    for i, label in zip(table.rows, file.fields()['label'], strict=True):
        lines[i] += f'{"" if closed else separator}{label}'
    out.write_text('\n'.join(lines), 'utf-8')


def _write_label(file: Labelled, out: Path) -> None:
    """Write SemanticKITTI's labels, in which 0 is none."""
    labels = file.fields()['label'] + (0 in file.ids)
    labels.clip(0).astype('<u4').tofile(out)


def _copy(file: Labelled, out: Path) -> None:
    shutil.copyfile(file.path, out)


_WRITERS: dict[str, Writer] = {
    '.h5': _write_h5, '.hdf5': _write_h5, '.las': _write_las,
    '.laz': _write_las, '.npy': _write_npy, '.npz': _write_npz,
    '.pcd': _write_pcd, '.ply': _write_ply,
    **dict.fromkeys(TEXT_SUFFIXES, _write_text),
}
