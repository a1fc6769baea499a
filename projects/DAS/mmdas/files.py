"""Read text, and write files whole and never over a user's own."""
import hashlib
import itertools
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import MMDASError

_PARTIAL = '.partial-'
#: The hidden folder, beside our files, that holds a checksum for each.
RECEIPTS = '.mmdas'


def decode(data: bytes) -> str:
    """Decode UTF-8, UTF-16 or Windows text, ending lines in a line feed."""
    from bs4 import UnicodeDammit

    text = UnicodeDammit(data, user_encodings=['utf-8', 'cp1252', 'latin-1'])
    return (text.unicode_markup or '').replace('\ufeff', '').replace(
        '\r\n', '\n').replace('\r', '\n')


@contextmanager
def _staged(path: Path) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(_PARTIAL + path.name)
    try:
        yield partial
    except OSError as error:
        # A failed write, unlike a failed open, names no file.
        if error.errno and not error.filename:
            error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def _move(partial: Path, path: Path) -> None:
    with open(partial, 'rb+') as file:
        os.fsync(file.fileno())
    partial.replace(path)


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path, and move it into place if the block succeeds."""
    with _staged(Path(path)) as partial:
        yield partial
        _move(partial, Path(path))


def remove_partial_files(folder: Path) -> None:
    """Delete what killed writers left in a folder that nothing writes to."""
    for path in [*folder.glob(f'{_PARTIAL}*'),
                 *folder.glob(f'{RECEIPTS}/{_PARTIAL}*')]:
        path.unlink(missing_ok=True)


def checksum(path: Path) -> str:
    """Hash a file's contents."""
    digest = hashlib.sha256()
    with open(path, 'rb') as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.hexdigest()


def _receipt(path: Path) -> Path:
    return path.parent / RECEIPTS / f'{path.name}.sha256'


def is_replaceable(path: str | Path) -> bool:
    """Tell whether a path is free, empty, or as :func:`output` left it."""
    path = Path(path)
    if not path.is_file():
        return not os.path.lexists(path)
    return not path.stat().st_size or (
        _receipt(path).is_file()
        and checksum(path).encode() in _receipt(path).read_bytes())


def check_replaceable(*paths: str | Path, option: str = '--out') -> None:
    """Refuse to go on if writing any of these would lose a user's work."""
    for path in map(Path, paths):
        if not is_replaceable(path):
            what = ('is a folder' if path.is_dir() else
                    'has been changed since MMDAS wrote it'
                    if _receipt(path).exists() else
                    'exists, and MMDAS has no record of writing it')
            raise MMDASError(f'{path} {what}, so it is left as it is. Move '
                             f'it away, or give another {option}.')


def numbered_names(path: Path) -> Iterator[Path]:
    """Yield ``a.csv``, ``a-2.csv``, ``a-3.csv`` and so on."""
    yield path
    for number in itertools.count(2):
        yield path.with_stem(f'{path.stem}-{number}')


@contextmanager
def output(wanted: Path, option: str | None = '--out') -> Iterator[Path]:
    """As :func:`atomic`, replacing only what it wrote and nobody changed.

    Args:
        wanted (Path): The file to write.
        option (str | None): The option that chose it, for the refusal. With
            None, a file that is in the way gets a numbered one beside it.
    """
    with _staged(wanted) as partial:
        yield partial
        new = checksum(partial)
        for path in numbered_names(wanted):
            old = checksum(path) if path.is_file() else ''
            if old == new or is_replaceable(path):
                break
            if option:
                check_replaceable(path, option=option)
        # Both versions count as ours, so that a kill in between is harmless.
        with atomic(_receipt(path)) as receipt:
            receipt.write_text(f'{new}\n{old}\n')
        _move(partial, path)
    if path != wanted:
        print(f'Note: {wanted} is not as MMDAS left it, so it is kept, and '
              f'the new one is {path.name}.', file=sys.stderr)
