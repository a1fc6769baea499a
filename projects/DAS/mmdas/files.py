"""Write files so that no reader sees half of one."""
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_PARTIAL = '.partial-'


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path, and move it into place if the block succeeds."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(_PARTIAL + path.name)
    try:
        yield partial
        with open(partial, 'rb+') as file:
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        # A failed write, unlike a failed open, names no file.
        if error.errno and not error.filename:
            error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def remove_partial_files(folder: Path) -> None:
    """Delete what killed writers left in a folder that nothing writes to."""
    for path in folder.glob(f'{_PARTIAL}*'):
        path.unlink(missing_ok=True)
