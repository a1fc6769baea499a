"""Parse files once into a cache that all ranks and workers share."""
import contextlib
import functools
import hashlib
import json
import os
import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
import torch
from filelock import FileLock
from tqdm import tqdm

from ..errors import DataError
from ..files import atomic
from ..ops import njit
from .preprocess import farthest_rows, prepare
from .readers import Contents

#: The exported preprocessing's own sampling, compiled.
fast_farthest_rows = njit(farthest_rows)


class File(NamedTuple):
    """A file to store, with the class that its folder gives it."""
    path: Path
    label: str | None
    up: str


@dataclass
class Store:
    """The clouds of some files, reduced to N points each.

    Attributes:
        points (np.ndarray): Memory-mapped, shape (n, N, 3).
        labels (np.ndarray): Indices into ``classes``, shape (n,) or (n, N);
            −1 where there is no label.
        radii (np.ndarray): Each cloud's radius in its file's units.
        origins (np.ndarray): Each cloud's file and, if that holds several,
            its row there (otherwise −1); shape (n, 2).
        classes (list[str]): The names that the files use.
        problems (list[str]): A message for each file or cloud left out.
        digest (str): A hash of the points.
    """
    points: np.ndarray
    labels: np.ndarray
    radii: np.ndarray
    origins: np.ndarray
    classes: list[str]
    problems: list[str]
    digest: str


def cache_root() -> Path:
    """Give ``$MMDAS_CACHE`` or, by default, the user's cache folder."""
    default = Path(os.environ.get('XDG_CACHE_HOME') or '~/.cache', 'mmdas')
    return Path(os.environ.get('MMDAS_CACHE') or default).expanduser()


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:20]


def _stamp(path: Path) -> tuple:
    """Sum up a file's state; ctime notices a copy that kept its mtime."""
    try:
        stat = os.stat(path)
    except OSError:
        return ()  # Reading it reports the cause.
    return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


@functools.cache
def _code_digest() -> str:
    """Hash the code that fills the cache, so that an upgrade refills it."""
    sources = sorted(Path(__file__).parent.rglob('*.py'))
    return _digest([path.read_bytes() for path in sources])


class _Cloud(NamedTuple):
    points: np.ndarray
    radius: float
    row: int
    label: np.ndarray  # Indices into its file's class names.


def _parse(file: File, read: Callable[[Path], Contents],
           options: dict) -> tuple[list[_Cloud], dict[int, str], list[str]]:
    """Give a file's clouds, the names of their labels, and its problems."""
    try:
        contents = read(file.path)
    except DataError as error:
        return [], {}, [str(error)]
    # A class folder outranks labels in the file: a scanner's PLY may carry a
    # `label` field that has nothing to do with the task.
    labels = contents.labels if file.label is None else None
    clouds, problems = [], []
    for row, points in enumerate(contents.clouds):
        try:
            cloud = prepare(points, up=file.up, sample=fast_farthest_rows,
                            **options)
        except ValueError as error:
            where = f'[{row}]' if contents.collection else ''
            problems.append(f'{file.path}{where}: {error}.')
            continue
        label = np.asarray(labels[row] if labels is not None else
                           -1 if file.label is None else 0)
        clouds.append(
            _Cloud(cloud.points, cloud.radius,
                   row if contents.collection else -1,
                   label[cloud.rows] if label.ndim else label))
    if labels is None:
        names = {} if file.label is None else {0: file.label}
    elif contents.classes:
        names = dict(enumerate(contents.classes))
    else:
        names = {
            int(i): str(i)
            for cloud in clouds for i in np.unique(cloud.label) if i >= 0
        }
    return clouds, names, problems


def _write(folder: Path, files: Sequence[File],
           read: Callable[[Path], Contents], options: dict) -> None:
    classes: dict[str, int] = {}
    labels, radii, origins, problems = [], [], [], []
    digest = hashlib.sha256()
    parse = functools.partial(_parse, read=read, options=options)
    pool = ThreadPoolExecutor(min(8, torch.get_num_threads()))
    try:
        parsed = tqdm(pool.map(parse, files), 'Reading', len(files),
                      leave=False, unit='file', delay=1, disable=None)
        with atomic(folder / 'points.f32') as path, open(path, 'wb') as out:
            for number, (clouds, names, faults) in enumerate(parsed):
                problems += faults
                table = {
                    i: classes.setdefault(name, len(classes))
                    for i, name in sorted(names.items())
                }
                for cloud in clouds:
                    out.write(cloud.points.tobytes())
                    digest.update(cloud.points.tobytes())
                    used, where = np.unique(cloud.label, return_inverse=True)
                    mapped = np.array([table.get(i, -1) for i in used])
                    labels.append(mapped[where].reshape(cloud.label.shape))
                    radii.append(cloud.radius)
                    origins.append((number, cloud.row))
    finally:
        pool.shutdown(cancel_futures=True)
    shape = max((label.shape for label in labels), default=())
    np.savez(
        folder / 'clouds.npz',
        labels=np.array([np.broadcast_to(x, shape) for x in labels], np.int32),
        radii=np.array(radii),
        origins=np.array(origins, np.int64).reshape(-1, 2))
    (folder / 'index.json').write_text(json.dumps(dict(
        classes=list(classes), problems=problems, digest=digest.hexdigest())))


def _open(folder: Path, num_points: int) -> Store:
    with open(folder / 'clouds.npz', 'rb') as file:
        arrays = dict(np.load(file))
    shape = (len(arrays['radii']), num_points, 3)
    points = (np.memmap(folder / 'points.f32', np.float32, 'r', shape=shape)
              if shape[0] else np.empty(shape))
    index = json.loads((folder / 'index.json').read_text())
    return Store(np.asarray(points), **arrays, **index)


def load_store(files: Sequence[File], read: Callable[[Path], Contents],
               key: object, **options: Any) -> Store:
    """Load files from the cache, parsing them if they are new or changed.

    Args:
        files (Sequence[File]): The files, by absolute path.
        read (Callable): Reads one of them.
        key (object): Says which data this is and how ``read`` works. A new
            store replaces the one with the same key and options.
        **options: Arguments of :func:`prepare`.
    """
    home = cache_root() / _digest((key, sorted(options.items())))
    state = [(str(f.path), f.label, f.up, _stamp(f.path)) for f in files]
    folder = home / _digest((state, _code_digest()))
    try:
        home.mkdir(parents=True, exist_ok=True)
        with FileLock(home / 'lock'):
            # A crash of the machine, or a purge of old files, can damage it.
            with contextlib.suppress(FileNotFoundError, EOFError, ValueError,
                                     BadZipFile):
                return _open(folder, options['num_points'])
            partial = home / 'partial'
            shutil.rmtree(partial, ignore_errors=True)
            for stale in filter(Path.is_dir, list(home.iterdir())):
                shutil.rmtree(stale.rename(partial))
            partial.mkdir()
            try:
                _write(partial, files, read, options)
                partial.rename(folder)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
            return _open(folder, options['num_points'])
    except OSError as error:
        raise DataError(
            f'Cannot use the cache {home}: {error}. Set MMDAS_CACHE to a '
            'folder that is writable and has room.') from error
