"""Choose and guard a run's folder, so that no result is overwritten."""
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from mmengine.dist import is_main_process

from ..errors import MMDASError
from ..files import remove_partial_files


def latest_checkpoint(folder: Path) -> Path | None:
    """Find the checkpoint of the highest epoch."""
    epochs = {
        int(match[1]): path
        for path in folder.glob('epoch_*.pth')
        if (match := re.fullmatch(r'epoch_(\d+)\.pth', path.name))
    }
    return epochs[max(epochs)] if epochs else None


def numbered(folder: Path, resume: bool = False) -> Path:
    """Give the first of ``folder``, ``folder-2``, … that does not exist or,
    to resume, the last that does."""
    last = candidate = folder
    number = 1
    while candidate.exists():
        number += 1
        last, candidate = candidate, Path(f'{folder}-{number}')
    return last if resume else candidate


def refuse_overwriting(folder: Path) -> None:
    """Raise if a folder holds what an earlier run left."""
    results = ('model.pth', 'result.json', 'predictions.csv', 'report.html')
    if latest_checkpoint(folder) or any(
            (folder / name).exists() for name in results):
        raise MMDASError(
            f'{folder} holds the results of an earlier run. Continue from its '
            'checkpoints with --resume, or give another --work-dir.')


@contextmanager
def claim(folder: Path) -> Iterator[None]:
    """Hold a folder against other runs; the lock ends with the process."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / '.lock', timeout=0)
    if is_main_process():
        try:
            lock.acquire()
        except Timeout:
            raise MMDASError(f'Another run is using {folder}. Wait for it, or '
                             'give another --work-dir.') from None
        remove_partial_files(folder)
    try:
        yield
    finally:
        lock.release()
