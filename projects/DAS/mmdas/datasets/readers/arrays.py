"""NPY, NPZ and HDF5 files."""
import math
import os
import re
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import DataError
from ...files import decode
from .contents import Contents
from .formats import register_format
from .limits import check_complete, check_length
from .named_arrays import POINT_NAMES, as_names, from_named_arrays

# Deflate, the usual HDF5 filter, cannot shrink data by more than this.
_MAX_COMPRESSION = 1100
_POINTS_ENDING = re.compile(f'(?<![a-z])({"|".join(POINT_NAMES)})$', re.I)
_FIELD_FILES = ('color', 'colors', 'colour', 'colours', 'rgb', 'normal',
                'normals', 'intensity', 'strength', 'label', 'labels', 'seg',
                'segment', 'segment20', 'segment200', 'instance')


class _LazyNpy:
    """An NPY stream that, like an HDF5 dataset, loads only when indexed."""

    def __init__(self, file: Path | zipfile.Path, size: int) -> None:
        self.file = file
        with file.open('rb') as stream:
            major, _ = np.lib.format.read_magic(stream)
            read_header = (np.lib.format.read_array_header_1_0 if major == 1
                           else np.lib.format.read_array_header_2_0)
            self.shape, _, self.dtype = read_header(stream)
            self.data_bytes = size - stream.tell()

    def __getitem__(self, index: Any) -> np.ndarray:
        if self.dtype.hasobject:
            raise DataError(
                'holds pickled Python objects, which could run code when '
                'loaded. Save the points as a plain (n, 3) array.')
        check_length(self.data_bytes,
                     math.prod(self.shape) * self.dtype.itemsize, 'bytes')
        with self.file.open('rb') as stream:
            return np.lib.format.read_array(stream)[index]


def _field_files(path: Path) -> dict[str, Path]:
    """Find the fields of `coord.npy`, `a_points.npy` or `a.npy`."""
    start, found = _POINTS_ENDING.subn('', os.path.splitext(path)[0])
    # `access` is the quicker at saying no.
    return {name: Path(file) for name in _FIELD_FILES if os.access(
        file := f'{start}{"" if found else "_"}{name}.npy', os.F_OK)
        and os.path.isfile(file)}


@register_format('.npy', companions=lambda path: [
    path.parent, *_field_files(path).values()])
def read_npy(path: Path) -> Contents:
    """Read an NPY file, with the fields in the files beside it."""
    files = _field_files(path)
    arrays = {name: _LazyNpy(file, file.stat().st_size)
              for name, file in dict(files, points=path).items()}
    for name, file in files.items():
        if arrays[name].shape[:1] not in ((), (1, ),
                                          arrays['points'].shape[:1]):
            raise DataError(f'has another length than {file.name}, which by '
                            'its name holds a field of it. Rename one.')
    return from_named_arrays(arrays)


def _names_file(path: Path) -> list[Path]:
    return [path.with_name('shape_names.txt')]


def _shape_names(path: Path) -> tuple[str, ...] | None:
    """Read the class names that ModelNet40 keeps beside its shards."""
    listing, = _names_file(path)
    if not listing.is_file():
        return None
    return as_names(decode(listing.read_bytes()).strip().splitlines())


@register_format('.npz', companions=_names_file)
def read_npz(path: Path) -> Contents:
    """Read one cloud or a stack from the arrays of an NPZ file."""
    with zipfile.ZipFile(path) as archive:
        arrays = {
            member.filename.removesuffix('.npy'): _LazyNpy(
                zipfile.Path(archive, member.filename), member.file_size)
            for member in archive.infolist()
            if member.filename.endswith('.npy')
        }
        return from_named_arrays(arrays, _shape_names(path))


def _datasets(file: Any) -> dict[str, Any]:
    names: list[str] = []
    file.visit(names.append)
    return {name: file[name] for name in names
            if getattr(file[name], 'shape', None)}


def _h5_companions(path: Path) -> list[Path]:
    import h5py

    with h5py.File(path, 'r', locking=False) as file:
        return _names_file(path) + [
            path.parent / source.file_name for item in _datasets(file).values()
            if item.is_virtual for source in item.virtual_sources()]


@register_format('.h5', '.hdf5', companions=_h5_companions)
def read_h5(path: Path) -> Contents:
    """Read one cloud or a stack from the datasets of an HDF5 file."""
    import h5py

    with h5py.File(path, 'r', locking=False) as file:
        arrays = _datasets(file)
        declared = sum(item.nbytes for item in arrays.values()
                       if not item.is_virtual)
        size = path.stat().st_size
        if declared > _MAX_COMPRESSION * size:
            check_complete(size, declared, 'bytes')
        classes = (as_names(file.attrs['classes'])
                   if 'classes' in file.attrs else _shape_names(path))
        return from_named_arrays(arrays, classes)
