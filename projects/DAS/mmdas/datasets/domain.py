"""One split of one domain, as arrays."""
import logging
import os
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from mmengine.logging import print_log

from ..errors import DataError, MMDASError
from .layouts import LAYOUTS, Benchmark
from .preprocess import UNITS, UP_AXES, size_factor
from .store import load_store

MAX_POINTS_PER_CLOUD = 65_536


def name_key(name: str) -> str:
    """Reduce a class name to what is compared across domains."""
    key = unicodedata.normalize('NFC', name).casefold().strip()
    return key.replace('_', ' ').replace('-', ' ')


class Domain:
    """The clouds of one split of one domain.

    Args:
        name (str): The domain's name in a benchmark, or its path.
        split (str): ``'train'``, ``'val'`` or ``'test'``; for users' folders
            also ``'all'``.
        layout (str): A key of ``LAYOUTS``.
        data_root (str): The folder that holds the domain.
        num_points (int): N, the points in each cloud.
        up (str): The up axis of users' files; a key of ``UP_AXES``.
        unit (str): Their unit of length; a key of ``UNITS``.
        size (float, optional): Keep the clouds' sizes, scaling this many
            metres to 1. By default each cloud fills the unit ball.
        bin_columns (int, optional): Values per point in ``.bin`` files.
        normalize (bool, optional): Overrides the layout's choice of whether
            to centre and scale.
        skip_bad (bool): Leave out unreadable files instead of raising.

    Attributes:
        rows (np.ndarray): The rows of the store that belong to it.
        classes (list[str]): The class names that its files use.
        problems (list[str]): A message for each file or cloud left out.
        preprocessing (dict): The settings of ``model_input`` that turn a
            file into one of its clouds.
    """

    def __init__(self,
                 name: str,
                 split: str,
                 layout: str = 'folder',
                 data_root: str = '.',
                 num_points: int = 1024,
                 up: str = 'z',
                 unit: str = 'm',
                 size: float | None = None,
                 bin_columns: int | None = None,
                 normalize: bool | None = None,
                 skip_bad: bool = False) -> None:
        for option, value, allowed in (('layout', layout, LAYOUTS),
                                       ('up', up, UP_AXES),
                                       ('unit', unit, UNITS)):
            if value not in allowed:
                raise MMDASError(
                    f'{option}={value!r} must be one of {list(allowed)}.')
        if not 1 <= num_points <= MAX_POINTS_PER_CLOUD:
            raise MMDASError(f'num_points={num_points} must be from 1 to '
                             f'{MAX_POINTS_PER_CLOUD}.')
        root = Path(os.path.abspath(os.path.expanduser(data_root)))
        source = LAYOUTS[layout](root, name, up, bin_columns)
        held_out = source.holds_out and split in ('train', 'val')
        stored = 'train' if held_out else split
        self.name, self.folder = name, source.folder
        self.files = source.files(stored)
        options = dict(num_points=num_points, clean=source.clean,
                       normalize=source.normalize if normalize is None else
                       normalize)
        # Splits that stand in for each other share the first file's store.
        first = str(self.files[0].path) if self.files else None
        key = (layout, first, stored == 'all', up, bin_columns)
        self.store = load_store(self.files, source.read, key, **options)
        self.classes, self.problems = self.store.classes, self.store.problems
        if self.problems and not skip_bad:
            raise DataError(describe_problems(self.problems))
        self.rows = np.arange(len(self.store.points))
        if isinstance(source, Benchmark):
            self._compare_count(source.counts[name].get(stored), stored)
        if held_out:
            self.rows = self.rows[(self.rows % 10 >= 8) == (split == 'val')]
        self.scales = size_factor(self.store.radii, unit, size)
        self.preprocessing = dict(
            options, up=self.files[0].up if self.files else up, unit=unit,
            size=size, bin_columns=bin_columns)

    def _compare_count(self, expected: int | None, split: str) -> None:
        if expected not in (None, len(self)):
            print_log(
                f'{self.name} has {len(self)} {split} clouds where the '
                f'published benchmark has {expected}.', 'current',
                logging.WARNING)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def per_point(self) -> bool:
        """Whether each point has a label of its own."""
        return self.store.labels.ndim == 2

    def points(self, index: int | np.ndarray) -> np.ndarray:
        """Give one cloud (N, 3), or several (n, N, 3)."""
        row = self.rows[index]
        return self.store.points[row] * self.scales[row, None, None]

    def cloud_name(self, index: int) -> str:
        """Give a cloud's file within the domain, and its row if any."""
        file, row = self.store.origins[self.rows[index]]
        name = os.path.relpath(self.files[file].path, self.folder)
        return Path(name).as_posix() + (f'[{row}]' if row >= 0 else '')

    def labels(self, classes: Sequence[str], other: int = -1) -> np.ndarray:
        """Give labels as indices into ``classes``, matching them by name.

        A class that is not among them becomes ``other``; no label is −1.
        """
        index = {name_key(name): i for i, name in enumerate(classes)}
        table = [index.get(name_key(name), other) for name in self.classes]
        return np.array([*table, -1])[self.store.labels[self.rows]]

    def keep_classes(self, classes: Sequence[str]) -> None:
        """Drop the clouds that are labelled as any other class."""
        if not self.per_point:
            self.rows = self.rows[self.labels(classes, other=-2) != -2]

    def sort_by_content(self) -> None:
        """Order the clouds by their points, which forgets class folders."""
        points = self.store.points
        weights = np.sin(np.arange(1, points.shape[1] * 3 + 1))
        keys = [(points[row].ravel() * weights).sum() for row in self.rows]
        self.rows = self.rows[np.lexsort((self.scales[self.rows], keys))]


def describe_problems(problems: Sequence[str]) -> str:
    """List unusable files, with the way out."""
    lines = ''.join(f'\n  {problem}' for problem in problems)
    return (f'{len(problems)} file(s) or cloud(s) cannot be used:{lines}\n'
            'Mend or remove them, or leave them out with --skip-bad.')
