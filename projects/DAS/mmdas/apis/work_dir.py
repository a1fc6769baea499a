"""Choose and guard a run's folder, so that no result is overwritten."""
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from mmengine.dist import is_main_process

from ..errors import MMDASError
from ..files import remove_partial_files
from .checks import note


def checkpoints(folder: Path) -> list[Path]:
    """List a run's checkpoints, the latest first."""
    epochs = {
        int(match[1]): path
        for path in folder.glob('epoch_*.pth')
        if (match := re.fullmatch(r'epoch_(\d+)\.pth', path.name))
    }
    return [epochs[epoch] for epoch in sorted(epochs, reverse=True)]


def _is_whole(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.testzip() is None
    except (zipfile.BadZipFile, EOFError, ValueError, OSError):
        return False


def latest_checkpoint(folder: Path) -> Path | None:
    """Find the latest checkpoint that is whole, if the run saved any."""
    found = checkpoints(folder)
    for path in found:
        if _is_whole(path):
            return path
        note(f'{path} is damaged, so it is passed over.')
    if found:
        raise MMDASError(f'Every checkpoint in {folder} is damaged. Copy one '
                         'back, or start afresh in another --work-dir.')
    return None


def numbered(folder: Path, resume: bool = False) -> Path:
    """Give the first of ``folder``, ``folder-2``, … that does not exist or,
    to resume, the last that does."""
    last = candidate = folder
    number = 1
    while candidate.exists():
        number += 1
        last, candidate = candidate, Path(f'{folder}-{number}')
    return last if resume else candidate


def refuse_overwriting(folder: Path, stages: Iterable[str] = ()) -> None:
    """Raise if a folder holds what an earlier run, or these stages, left."""
    results = ('model.pth', 'result.json', 'predictions.csv', 'report.html',
               'doubts.csv',
               *(f'{stage}.pth' for stage in stages))
    if checkpoints(folder) or any(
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
