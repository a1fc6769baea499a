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

from ...errors import DataError, MMDASError, OutOfMemory, is_out_of_memory
from .contents import Contents
from .limits import MAX_FILE_BYTES, check_count
from .misreads import blank_hidden, blank_markers, check_cloud
from .refused import REFUSED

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
    with reading(path) as read:
        contents = read(path, bin_columns) if suffix == '.bin' else read(path)
        _check(contents, path)
    contents.inputs = tuple(companions_of(path))
    return contents


@contextmanager
def reading(path: Path) -> Iterator[Callable[..., Contents]]:
    """Give a file's reader, and raise any failure as `read_file` does."""
    try:
        with np.errstate(all='ignore'):
            yield _reader_of(path)
    # The libraries report damage with every kind of exception.
    except Exception as error:
        raise _explained(error, path) from error


def _explained(error: Exception, path: Path) -> MMDASError:
    if isinstance(error, DataError):
        return DataError(f'{path}: {error}')
    if is_out_of_memory(error):
        return OutOfMemory(
            f'{path}: there is not enough memory to read it. It may be sound: '
            'close other programs, use a larger machine, or split it.')
    if isinstance(error, FileNotFoundError) or getattr(
            error, 'errno', None) not in (None, errno.EINVAL):
        return DataError(f'{path}: cannot be opened ({error}). Check the path '
                         'and its permissions.')
    detail = ' '.join(str(error).split())[:200] or type(error).__name__
    return DataError(f'{path}: is damaged, cut short or not a {path.suffix} '
                     f'file ({detail}). Copy or export it again.')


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


def _check(contents: Contents, path: Path) -> None:
    if not any(map(len, contents.clouds)):
        raise DataError('holds no points. Export it again, or remove it.')
    first = contents.clouds[0]
    check_count(len(first))
    for cloud in () if contents.mesh else contents.clouds:
        blank_hidden(cloud)
        blank_markers(cloud.xyz)
    check_cloud(first, path)
