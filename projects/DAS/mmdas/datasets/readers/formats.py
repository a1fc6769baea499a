"""Choosing a file's reader, and turning every failure into one error."""
import os
import stat
from collections.abc import Callable
from pathlib import Path

import numpy as np

from ...errors import DataError, OutOfMemory
from .arrays import read_h5, read_npy, read_npz
from .contents import Contents
from .gltf import read_gltf
from .las import read_las
from .limits import MAX_FILE_BYTES, check_count, check_precision
from .meshes import read_obj, read_off, read_stl
from .pcd import read_pcd
from .ply import read_ply
from .raw import read_bin
from .refused import REFUSED
from .text import read_text

_READERS: dict[str, Callable[[Path], Contents]] = {
    '.glb': read_gltf,
    '.gltf': read_gltf,
    '.h5': read_h5,
    '.hdf5': read_h5,
    '.las': read_las,
    '.laz': read_las,
    '.npy': read_npy,
    '.npz': read_npz,
    '.obj': read_obj,
    '.off': read_off,
    '.pcd': read_pcd,
    '.ply': read_ply,
    '.stl': read_stl,
    **dict.fromkeys(('.asc', '.csv', '.pts', '.tsv', '.txt', '.xyz', '.xyzi',
                     '.xyzn', '.xyzrgb'), read_text),
}
_COMPRESSED = ('.bz2', '.gz', '.xz', '.zip', '.zst')


def has_3d_suffix(name: str) -> bool:
    """Tell whether `read_file` reads this file name or refuses it by name."""
    stem, suffix = os.path.splitext(name.lower())
    if suffix in _COMPRESSED:
        suffix = os.path.splitext(stem)[1]
    return suffix in _READERS or suffix in REFUSED or suffix == '.bin'


def read_file(path: Path, bin_columns: int | None = None) -> Contents:
    """Read the clouds in a file; a mesh is sampled by area.

    Args:
        path (Path): The file, whose suffix gives its format.
        bin_columns (int, optional): Values per point in a `.bin` file,
            which does not record them. Other formats ignore it.

    Raises:
        DataError: For every file that cannot be read rightly. The message
            is the path, a colon, the cause and the way out.
        OutOfMemory: If memory runs out, which is no fault of the file.
    """
    path = Path(path)
    try:
        with np.errstate(all='ignore'):
            contents = _read(path, bin_columns)
            _check(contents)
        return contents
    except DataError as error:
        raise DataError(f'{path}: {error}') from None
    except (FileNotFoundError, PermissionError) as error:
        raise DataError(f'{path}: cannot be opened ({error}). Check the path '
                        'and its permissions.') from error
    except MemoryError as error:
        raise OutOfMemory(
            f'{path}: there is not enough memory to read it. The file may be '
            'sound: close other programs, use a larger machine, or split '
            'it.') from error
    # The libraries report damage with every kind of exception.
    except Exception as error:
        detail = ' '.join(str(error).split())[:200] or type(error).__name__
        raise DataError(
            f'{path}: is damaged, cut short or not a {path.suffix} file '
            f'({detail}). Copy or export it again.') from error


def _read(path: Path, bin_columns: int | None) -> Contents:
    suffix = path.suffix.lower()
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise DataError('is not a regular file. Give a point-cloud or mesh '
                        'file.')
    if suffix in REFUSED:
        name, advice = REFUSED[suffix]
        raise DataError(f'is {name}, which MMDAS does not read. {advice}')
    if suffix in _COMPRESSED:
        raise DataError('is compressed. Unpack it first.')
    if not has_3d_suffix(path.name):
        raise DataError('has a suffix that MMDAS does not know. Save it as '
                        f'one of {" ".join(sorted([*_READERS, ".bin"]))}.')
    if not status.st_size:
        raise DataError('is empty (0 bytes). Copy or export it again.')
    check_count(status.st_size, MAX_FILE_BYTES, 'bytes')
    if suffix == '.bin':
        return read_bin(path, bin_columns)
    return _READERS[suffix](path)


def _check(contents: Contents) -> None:
    if not contents.clouds or not len(contents.clouds[0]):
        raise DataError('holds no points. Export it again, or remove it.')
    check_count(len(contents.clouds[0]))
    check_precision(contents.clouds[0].xyz)
