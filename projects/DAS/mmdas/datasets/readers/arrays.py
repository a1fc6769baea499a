"""NPY, NPZ and HDF5 files."""
import math
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import DataError
from .contents import Contents
from .limits import check_complete
from .named_arrays import as_cloud, as_names, from_named_arrays

# Deflate, the usual HDF5 filter, cannot shrink data by more than this.
_MAX_COMPRESSION = 1100
_NAMES = 'shape_names.txt'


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
        check_complete(self.data_bytes // self.dtype.itemsize,
                       math.prod(self.shape), 'values')
        with self.file.open('rb') as stream:
            return np.lib.format.read_array(stream)[index]


def read_npy(path: Path) -> Contents:
    """Read an NPY file, which is always one cloud."""
    return Contents([as_cloud(_LazyNpy(path, path.stat().st_size))])


def read_npz(path: Path) -> Contents:
    """Read one cloud or a stack from the arrays of an NPZ file."""
    with zipfile.ZipFile(path) as archive:
        arrays = {
            member.filename.removesuffix('.npy'): _LazyNpy(
                zipfile.Path(archive, member.filename), member.file_size)
            for member in archive.infolist()
            if member.filename.endswith('.npy')
        }
        return replace(
            from_named_arrays(arrays, _shape_names(path), scans=True),
            inputs=(path.with_name(_NAMES), ))


def read_h5(path: Path) -> Contents:
    """Read one cloud or a stack from the datasets of an HDF5 file."""
    import h5py

    with h5py.File(path, 'r', locking=False) as file:
        names: list[str] = []
        file.visit(names.append)
        arrays = {
            name: item for name in names
            if isinstance(item := file[name], h5py.Dataset) and item.shape
        }
        declared = sum(item.nbytes for item in arrays.values()
                       if not item.is_virtual)
        size = path.stat().st_size
        if declared > _MAX_COMPRESSION * size:
            check_complete(size, declared, 'bytes')
        classes = (as_names(file.attrs['classes'])
                   if 'classes' in file.attrs else _shape_names(path))
        return replace(from_named_arrays(arrays, classes, scans=False),
                       inputs=(path.with_name(_NAMES), ))


def _shape_names(path: Path) -> tuple[str, ...] | None:
    """Read the class names that ModelNet40 keeps beside its shards."""
    listing = path.with_name(_NAMES)
    if not listing.is_file():
        return None
    return as_names(listing.read_text('utf-8-sig').strip().splitlines())
