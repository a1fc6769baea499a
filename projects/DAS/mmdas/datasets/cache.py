"""A folder that all ranks and runs share, refilled when its inputs change."""
import contextlib
import functools
import hashlib
import os
import shutil
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import TypeVar
from zipfile import BadZipFile

from filelock import FileLock

from ..errors import DataError, is_out_of_memory

T = TypeVar('T')
_elsewhere: ContextVar[Path | None] = ContextVar('cache', default=None)


class Outdated(Exception):
    """Raised on opening an entry that no longer tells the truth."""


def cache_root() -> Path:
    """Give ``$MMDAS_CACHE`` or, by default, the user's cache folder."""
    default = Path(os.environ.get('XDG_CACHE_HOME') or '~/.cache', 'mmdas')
    return Path(os.environ.get('MMDAS_CACHE') or default).expanduser()


@contextlib.contextmanager
def cache_in(folder: Path) -> Iterator[None]:
    """Use another cache for a while, for data that will not be seen again."""
    token = _elsewhere.set(folder)
    try:
        yield
    finally:
        _elsewhere.reset(token)


def stamp(path: Path | str) -> list[int]:
    """Sum up a file's state; ctime notices a copy that kept its mtime."""
    try:
        stat = os.stat(path)
    except OSError:
        return []  # Reading it reports the cause.
    return [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:20]


@functools.cache
def _code_digest() -> str:
    """Hash the code that fills the cache, so that an upgrade refills it."""
    sources = sorted(Path(__file__).parent.rglob('*.py'))
    return _digest([path.read_bytes() for path in sources])


def cached(key: object, state: object, write: Callable[[Path], None],
           read: Callable[[Path], T]) -> T:
    """Open an entry, writing it first if it is missing, stale or damaged.

    Args:
        key (object): Names the entry. A new one replaces the one before.
        state (object): What the entry was made from.
        write (Callable): Fills an empty folder.
        read (Callable): Opens a filled one, or raises :class:`Outdated`.
    """
    home = (_elsewhere.get() or cache_root()) / _digest(key)
    folder = home / _digest((state, _code_digest()))
    try:
        home.mkdir(parents=True, exist_ok=True)
        with FileLock(home / 'lock'):
            # A crash of the machine, or a purge of old files, can damage it.
            with contextlib.suppress(Outdated, FileNotFoundError, EOFError,
                                     ValueError, BadZipFile):
                return read(folder)
            partial = home / 'partial'
            shutil.rmtree(partial, ignore_errors=True)
            for stale in filter(Path.is_dir, list(home.iterdir())):
                shutil.rmtree(stale.rename(partial))
            partial.mkdir()
            try:
                write(partial)
                partial.rename(folder)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
            return read(folder)
    except OSError as error:
        if is_out_of_memory(error):
            raise MemoryError from error
        raise DataError(
            f'Cannot use the cache {home}: {error}. Set MMDAS_CACHE to a '
            'folder that is writable and has room.') from error
