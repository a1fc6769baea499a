"""Parse files once, into dense clouds that all ranks and workers map."""
import contextlib
import functools
import hashlib
import json
import multiprocessing
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import (
    Executor,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from tqdm import tqdm

from ..errors import DataError
from . import ledger
from .cache import Outdated, cached, stamp
from .cloud import Cloud
from .preprocess import FIELDS, UNITS, field_values, prepare
from .readers import Contents
from .sampling import fast_farthest_rows
from .scenes import SCENE_FIELDS, training_blocks

_FIELDS = FIELDS | SCENE_FIELDS | dict(count=1)
# The type of one point in each column.
_COLUMNS = dict(
    xyz=np.dtype(('f4', (3, ))), label=np.dtype('i4'),
    **{name: np.dtype(('f4', (width, ))) for name, width in _FIELDS.items()})
_MANY_FILES = 2000
Reader = Callable[[Path], Contents]


class File(NamedTuple):
    """A file to store, with the class that its folder gives it and, for a
    scene, the number of its blocks that are kept."""
    path: Path
    label: str | None
    up: str
    blocks: int = 0


@dataclass
class Store:
    """The prepared clouds of some files, end to end in mapped columns.

    A cloud's first ``num_points`` points, or all in turn if it has fewer,
    are its *fixed sample*: the one that prediction takes. The arrays below
    have a row for each cloud.

    Attributes:
        num_points (int): N.
        columns (dict): ``xyz`` and each field that some cloud has.
        starts (dict): Where each cloud begins in each column, or −1.
        counts (np.ndarray): The points that are stored.
        totals (np.ndarray): The points that cleaning left, before thinning.
        labels (np.ndarray): The class of the whole cloud, or −1.
        centres (np.ndarray): Its middle, z up, in its file's units.
        radii (np.ndarray): What it was divided by.
        metres (np.ndarray): The length of its file's unit, or NaN.
        meshes (np.ndarray): Whether it samples a mesh.
        origins (np.ndarray): Its file and, in a stack, its row (else −1).
        classes (list[str]): The names of the clouds' and points' labels.
        units (list[str]): The units of length that the files state.
        problems (list[str]): A message for each file or cloud left out.
        digest (str): A hash of the fixed samples.
        failed (set[int]): The files that could not be read.
        renumbering (np.ndarray | None): Is applied to the points' labels.
    """
    num_points: int
    columns: dict[str, np.ndarray]
    starts: dict[str, np.ndarray]
    counts: np.ndarray
    totals: np.ndarray
    labels: np.ndarray
    centres: np.ndarray
    radii: np.ndarray
    metres: np.ndarray
    meshes: np.ndarray
    origins: np.ndarray
    classes: list[str]
    units: list[str]
    problems: list[str]
    digest: str
    failed: set[int]
    renumbering: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.counts)

    def column(self, name: str, row: int) -> np.ndarray:
        """Give a field of all of a cloud's points; −1 if it has none."""
        start, count = self.starts[name][row], self.counts[row]
        if start < 0:
            return np.full(count, -1, _COLUMNS[name])
        return self._take(name, slice(start, start + count))

    def _take(self, name: str, places: slice | np.ndarray) -> np.ndarray:
        values = self.columns[name][places]
        if name == 'label' and self.renumbering is not None:
            return self.renumbering[values]
        return values

    def renamed(self, names: Sequence[str | None]) -> 'Store':
        """Give each class a new name, or None to take its labels away."""
        classes = [name for name in dict.fromkeys(names) if name is not None]
        index: dict = {name: i for i, name in enumerate(classes)}
        table = np.array([*(index.get(name, -1) for name in names), -1], 'i4')
        return replace(self, classes=classes, labels=table[self.labels],
                       renumbering=table if self.renumbering is None else
                       table[self.renumbering])

    def labelled(self, names: Sequence[str | None]) -> 'Store':
        """Give each cloud a class, or None, in place of all other labels."""
        return replace(self, classes=[], labels=np.arange(len(self)),
                       renumbering=np.full(len(self.classes) + 1,
                                           -1)).renamed(names)

    def fixed(self, name: str, rows: int | np.ndarray) -> np.ndarray:
        """Give a field of one or several fixed samples, (..., N, ...)."""
        starts = self.starts[name][rows, None]
        places = starts + np.arange(self.num_points) % self.counts[rows, None]
        present = np.broadcast_to(starts >= 0, places.shape)
        if present.all():
            return self._take(name, places)
        out = np.full(places.shape, -1, _COLUMNS[name])
        out[present] = self._take(name, places[present])
        return out

    def cloud(self, row: int) -> Cloud:
        """Give a dense cloud, read-only and without its labels."""
        return Cloud(self.column('xyz', row), {
            name: self.column(name, row)
            for name in _FIELDS if self.starts[name][row] >= 0
        })


@dataclass
class _Parsed:
    """One file: for each cloud its columns and facts, and the rest."""
    clouds: list[tuple[dict[str, np.ndarray], dict]] = field(
        default_factory=list)
    names: dict[int, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    contents: Contents | None = None


def _parse(file: File, read: Reader, options: dict) -> _Parsed:
    try:
        contents = read(file.path)
    except DataError as error:
        return _Parsed(problems=[str(error)])
    parsed, used = _Parsed(contents=contents), set()
    if 'grid' in options:
        return _parse_scenes(parsed, contents, file, options)
    for row, cloud in enumerate(contents.clouds):
        try:
            ready = prepare(cloud.xyz, up=file.up, sample=fast_farthest_rows,
                            **options)
        except ValueError as error:
            where = f'[{row}]' if contents.collection else ''
            parsed.problems.append(f'{file.path}{where}: {error}.')
            continue
        rows = ready.rows[:ready.total]
        columns = {name: field_values(name, cloud.fields[name], rows,
                                      ready.turn)
                   for name in FIELDS if name in cloud.fields}
        columns['xyz'] = ready.points[:ready.total]
        label = -1 if contents.labels is None else contents.labels[row]
        # A class folder outranks labels in the file: a scanner's PLY may
        # carry a `label` field that has nothing to do with the task.
        if file.label is not None:
            label = 0
        elif 'label' in cloud.fields:
            columns['label'] = cloud.fields['label'][rows]
            used.update(np.unique(columns['label']).tolist())
        used.add(int(label))
        parsed.clouds.append((columns, dict(
            counts=len(rows), totals=ready.total, labels=label,
            centres=ready.centre, radii=ready.radius, meshes=contents.mesh,
            metres=UNITS.get(contents.unit or '', np.nan),
            origins=row if contents.collection else -1)))
    parsed.names = ({0: file.label} if file.label is not None else
                    dict(enumerate(contents.classes)) if contents.classes else
                    {i: str(i) for i in sorted(used) if i >= 0})
    contents.clouds = ()
    return parsed


def _parse_scenes(parsed: _Parsed, contents: Contents, file: File,
                  options: dict) -> _Parsed:
    used: set[int] = set()
    for row, scene in enumerate(contents.clouds if file.blocks else ()):
        for block in training_blocks(scene, options['grid'],
                                     -(-file.blocks // len(contents.clouds)),
                                     options['labelled_first']):
            used.update(np.unique(block.fields.get('label', -1)).tolist())
            parsed.clouds.append((dict(block.fields, xyz=block.xyz), dict(
                counts=len(block), totals=len(block), labels=-1,
                centres=scene.origin, radii=1.0, meshes=False,
                metres=UNITS.get(contents.unit or '', np.nan),
                origins=row if contents.collection else -1)))
    parsed.names = (dict(enumerate(contents.classes)) if contents.classes else
                    {i: str(i) for i in sorted(used) if i >= 0})
    contents.clouds = ()
    return parsed


def _renumber(labels: Any, table: dict[int, int]) -> np.ndarray:
    used, where = np.unique(labels, return_inverse=True)
    mapped = np.array([table.get(i, -1) for i in used.tolist()], np.int32)
    return mapped[where].reshape(np.shape(labels))


def _pool(files: int, scenes: bool) -> Executor:
    """Choose what parses the files. A scene can take much of the memory, and
    threads would spend their time on many small files waiting for the GIL."""
    workers = 1 if scenes else min(8, torch.get_num_threads())
    if (workers > 1 and files >= _MANY_FILES and sys.platform == 'linux'
            and not multiprocessing.current_process().daemon):
        return ProcessPoolExecutor(workers,
                                   multiprocessing.get_context('fork'))
    return ThreadPoolExecutor(workers)


def _write(folder: Path, files: Sequence[File], read: Reader,
           options: dict) -> None:
    classes: dict[str, int] = {}
    facts, lengths = defaultdict(list), dict.fromkeys(_COLUMNS, 0)
    index: dict = dict(problems=[], failed={}, inputs={}, units=[])
    digest = hashlib.sha256()
    with contextlib.ExitStack() as stack:
        pool = _pool(len(files), 'grid' in options)
        stack.callback(pool.shutdown, cancel_futures=True)
        outs = {name: stack.enter_context(open(folder / f'{name}.bin', 'wb'))
                for name in _COLUMNS}
        parse = functools.partial(_parse, read=read, options=options)
        for number, parsed in enumerate(tqdm(
                pool.map(parse, files, chunksize=64), 'Reading', len(files),
                leave=False, unit='file', delay=1, disable=None)):
            index['problems'] += parsed.problems
            if not (contents := parsed.contents):
                index['failed'][number] = parsed.problems[0]
                continue
            index['inputs'] |= {str(p): stamp(p) for p in contents.inputs}
            index['units'] += {contents.unit} - {None, *index['units']}
            table = {i: classes.setdefault(name, len(classes))
                     for i, name in parsed.names.items()}
            for columns, fact in parsed.clouds:
                if 'label' in columns:
                    columns['label'] = _renumber(columns['label'], table)
                fact.update(labels=table.get(fact['labels'], -1),
                            origins=(number, fact['origins']))
                for name in _COLUMNS:
                    fact[f'{name}_starts'] = -1
                for name, values in columns.items():
                    fact[f'{name}_starts'] = lengths[name]
                    lengths[name] += len(values)
                    outs[name].write(values.tobytes())
                for name, value in fact.items():
                    facts[name].append(value)
                digest.update(np.resize(
                    columns['xyz'], (options['num_points'], 3)).tobytes())
        for out in outs.values():
            out.flush()
            os.fsync(out.fileno())
    np.savez(folder / 'clouds.npz', **facts)  # type: ignore[arg-type]
    (folder / 'index.json').write_text(json.dumps(dict(
        index, classes=list(classes), lengths=lengths,
        digest=digest.hexdigest())))


def _fails_alike(file: File, read: Reader, message: str) -> bool:
    if ledger.was_refused(file.path):
        return True
    try:
        read(file.path)
    except DataError as error:
        return str(error) == message
    return False


def _open(folder: Path, files: Sequence[File], read: Reader, num_points: int,
          just_written: set[bool]) -> Store:
    index = json.loads((folder / 'index.json').read_text())
    inputs, failed = index.pop('inputs'), index.pop('failed')
    # A failure may have had a passing cause, so it is never taken on trust.
    if not just_written and not (
            all(stamp(path) == was for path, was in inputs.items())
            and all(_fails_alike(files[int(number)], read, message)
                    for number, message in failed.items())):
        raise Outdated
    index['failed'] = set(map(int, failed))
    with open(folder / 'clouds.npz', 'rb') as file:
        facts = defaultdict(lambda: np.empty(0, int), np.load(file))
    columns = {
        name: np.asarray(np.memmap(folder / f'{name}.bin', _COLUMNS[name], 'r',
                                   shape=length))
        if length else np.empty(0, _COLUMNS[name])
        for name, length in index.pop('lengths').items()
    }
    return Store(
        num_points, columns,
        {name: facts[f'{name}_starts'] for name in _COLUMNS},
        *(facts[name] for name in ('counts', 'totals', 'labels', 'centres',
                                   'radii', 'metres', 'meshes', 'origins')),
        **index)


def load_store(files: Sequence[File], read: Reader, key: object,
               **options: Any) -> Store:
    """Load files from the cache, parsing them if they are new or changed.

    Args:
        files (Sequence[File]): The files, by absolute path.
        read (Callable): Reads one of them.
        key (object): Says which data this is and how ``read`` works. A new
            store replaces the one with the same key and options.
        **options: Arguments of :func:`prepare` or, with a ``grid``, of
            :func:`training_blocks`.
    """
    written: set[bool] = set()

    def write(folder: Path) -> None:
        _write(folder, files, read, options)
        written.add(True)

    return cached(
        (key, sorted(options.items())),
        [(str(f.path), *f[1:], stamp(f.path)) for f in files], write,
        lambda folder: _open(folder, files, read, options['num_points'],
                             written))
