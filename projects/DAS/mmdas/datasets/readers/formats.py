"""The registry of formats, which turns every failure into one error."""
import errno
import importlib.util
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from ...errors import DataError, OutOfMemory, is_out_of_memory
from .contents import Contents
from .limits import MAX_FILE_BYTES, check_count
from .misreads import blank_hidden, blank_markers, check_cloud
from .refused import REFUSED
from .stacks import from_array

_COMPRESSED = ('.bz2', '.gz', '.xz', '.zip', '.zst')
Reader = TypeVar('Reader', bound=Callable[..., Contents])


class _Format(NamedTuple):
    read: Callable[..., Contents]
    companions: Callable[[Path], Iterable[Path]]


_FORMATS: dict[str, _Format] = {}


def register_format(
    *suffixes: str,
    companions: Callable[[Path], Iterable[Path]] = lambda path: ()
) -> Callable[[Reader], Reader]:
    """Decorate a function from a path to :class:`Contents` as a reader.

    Args:
        *suffixes (str): In lower case, with the dot.
        companions (Callable): Lists the files that are read with a file,
            and the places or folders where one may appear. The cache watches
            them, and they are not taken for clouds.
    """

    def register(read: Reader) -> Reader:
        _FORMATS.update(dict.fromkeys(suffixes, _Format(read, companions)))
        return read

    return register


def require(package: str, extra: str) -> None:
    """Refuse a file whose library comes with an extra that is missing."""
    if importlib.util.find_spec(package) is None:
        raise DataError(f'needs the package {package}. Install it, or '
                        f"MMDAS's extra `{extra}`.")


def has_3d_suffix(name: str) -> bool:
    """Tell whether `read_file` reads this file name or refuses it by name."""
    stem, suffix = os.path.splitext(name.lower())
    if suffix in _COMPRESSED:
        suffix = os.path.splitext(stem)[1]
    return suffix in _FORMATS or suffix in REFUSED


def companions_of(path: Path) -> list[Path]:
    """List the places of the files that would be read with this one."""
    with suppress(Exception):  # reading the file reports what is wrong
        return list(_FORMATS[path.suffix.lower()].companions(path))
    return []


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
    suffix = path.suffix.lower()
    with _reporting(path, f'a {path.suffix} file'):
        read = _reader_of(path)
        contents = _checked(
            read(path, bin_columns) if suffix == '.bin' else read(path),
            path)
    contents.inputs = tuple(companions_of(path))
    return contents


def read_array(array: np.ndarray, name: str = 'the array') -> Contents:
    """Read an array as :func:`read_file` would if it were an NPY file."""
    with _reporting(name, 'an array'):
        return _checked(from_array(np.asarray(array)))


@contextmanager
def _reporting(name: Path | str, kind: str) -> Iterator[None]:
    try:
        with np.errstate(all='ignore'):
            yield
    except DataError as error:
        raise DataError(f'{name}: {error}') from None
    # The libraries report damage with every kind of exception.
    except Exception as error:
        detail = ' '.join(str(error).split())[:200] or type(error).__name__
        if is_out_of_memory(error):
            raise OutOfMemory(
                f'{name}: there is not enough memory to read it. It may be '
                'sound: close other programs, use a larger machine, or split '
                'it.') from error
        if isinstance(error, FileNotFoundError) or getattr(
                error, 'errno', None) not in (None, errno.EINVAL):
            raise DataError(f'{name}: cannot be opened ({error}). Check the '
                            'path and its permissions.') from error
        raise DataError(f'{name}: is damaged, cut short or not {kind} '
                        f'({detail}). Copy or export it again.') from error


def _reader_of(path: Path) -> Callable[..., Contents]:
    suffix, status = path.suffix.lower(), path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise DataError('is not a regular file. Give a point-cloud or mesh '
                        'file.')
    if suffix not in _FORMATS:
        if suffix in REFUSED:
            name, advice = REFUSED[suffix]
            raise DataError(f'is {name}, which MMDAS does not read. {advice}')
        if suffix in _COMPRESSED:
            raise DataError('is compressed. Unpack it first.')
        raise DataError('has a suffix that MMDAS does not know. Save it as '
                        f'one of {" ".join(sorted(_FORMATS))}.')
    if not status.st_size:
        raise DataError('is empty (0 bytes). Copy or export it again.')
    check_count(status.st_size, MAX_FILE_BYTES, 'bytes')
    return _FORMATS[suffix].read


def _checked(contents: Contents, path: Path = Path()) -> Contents:
    if not any(map(len, contents.clouds)):
        raise DataError('holds no points. Export it again, or remove it.')
    first = contents.clouds[0]
    check_count(len(first))
    for cloud in () if contents.mesh else contents.clouds:
        blank_hidden(cloud)
        blank_markers(cloud.xyz)
    check_cloud(first, path)
    return contents
