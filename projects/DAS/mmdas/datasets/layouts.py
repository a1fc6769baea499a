"""Where each kind of data set keeps its files, and its protocol."""
import os
from pathlib import Path

import numpy as np

from ..errors import DataError
from .download import ARCHIVES
from .folders import list_domain
from .labels import take_labels
from .readers import Contents, read_file
from .scenes import read_scenes
from .store import File

# For each split, the sets of a user's splits that can serve, best first.
_STAND_INS: dict[str, list[tuple]] = dict(
    train=[('train', None), ('val', 'test')],
    val=[('val', ), ('test', )],
    test=[('test', ), ('val', ), ('train', None)],
    all=[('train', 'val', 'test', None)])


class Layout:
    """Users' own folders; see ``docs/formats.md``.

    Args:
        root (Path): The folder that holds the domains.
        domain (str): The domain's name or path.
        up (str): Its up axis, where the layout does not fix one.
        bin_columns (int, optional): Values per point in ``.bin`` files.
        label_field (str, optional): The field that holds the points' labels.
        sheet (str, optional): A table of labels, which is no cloud.
    """

    #: Whether to drop blank rows and stray points.
    clean = True
    #: Whether to centre each cloud and scale it to the unit ball.
    normalize = True
    #: Whether ``val`` is the clouds of ``train`` with index mod 10 ≥ 8.
    holds_out = False
    #: The most points of a cloud that are kept for training to draw from.
    dense = 16_384

    def __init__(self, root: Path, domain: str, up: str,
                 bin_columns: int | None, label_field: str | None = None,
                 sheet: str | None = None) -> None:
        self.root, self.domain, self.up = root, domain, up
        self.bin_columns, self.label_field = bin_columns, label_field
        self.sheet = sheet and Path(os.path.abspath(sheet))

    @property
    def folder(self) -> Path:
        """What the names of clouds are relative to."""
        path = self.root / self.domain
        return path.parent if path.is_file() else path

    def files(self, split: str) -> list[File]:
        """List a split's files, in a fixed order.

        Files outside any split train. A missing split is stood in for:
        ``val`` and ``test`` by each other, then ``test`` and ``train`` by
        all that there is.
        """
        entries = [entry for entry in list_domain(self.root / self.domain)
                   if entry.path != self.sheet]
        if split == 'val' and all(e.split in ('val', 'test') for e in entries):
            return []
        for splits in _STAND_INS[split]:
            if chosen := [e for e in entries if e.split in splits]:
                return [File(e.path, e.label, self.up) for e in chosen]
        return []

    def read(self, path: Path) -> Contents:
        """Read one of the files."""
        contents = read_file(path, self.bin_columns)
        self.label(contents, path)
        return contents

    def read_scenes(self, path: Path, grid: float, unit: str) -> Contents:
        """Read one of the files as scenes; see ``scenes.read_scenes``."""
        return read_scenes(path, self.read, grid, self.up, unit,
                           lambda part: self.label(part, path))

    def label(self, contents: Contents, path: Path) -> None:
        """Take the points' labels from the field that was named, if any."""
        if self.label_field:
            take_labels(contents, self.label_field, path)


class Benchmark(Layout):
    """An official benchmark, as its archive unpacks."""

    clean = False
    holds_out = True
    dense = 0  # The protocols sample once.
    name: str
    tree: str
    classes: tuple[str, ...]
    #: Each domain's expected number of clouds, by split.
    counts: dict[str, dict[str, int]]

    @property
    def folder(self) -> Path:
        """The archive's root folder: ``root``, or found just below it."""
        name = ARCHIVES[self.name].folder
        for folder in (self.root / name / name, self.root / name):
            if folder.is_dir():
                return folder
        return self.root

    def find(self, split: str) -> list[File]:
        """List the files that are there."""
        raise NotImplementedError

    def files(self, split: str) -> list[File]:
        if self.domain not in self.counts:
            raise DataError(f'{self.name} has the domains {list(self.counts)} '
                            f'and no {self.domain!r}.')
        files = self.find(split)
        if not files:
            raise DataError(
                f'Found no {split} files of {self.domain} in {self.root}. '
                f'Expected:\n\n{self.tree}\n\nPoint --data-root at that '
                f'folder, or fetch it with `mmdas data download {self.name}` '
                f'or from {ARCHIVES[self.name].url}')
        return files

    def _glob(self, pattern: str) -> list[Path]:
        return sorted(path for path in self.folder.glob(pattern)
                      if not path.name.startswith('.'))


class PointDA(Benchmark):
    """PointDA-10 (Qin et al., 2019)."""

    name = 'pointda'
    tree = ('PointDA_data/\n'
            '  {modelnet,shapenet}/<class>/{train,test}/*.npy\n'
            '  scannet/{train,test}_*.h5')
    classes = ('bathtub', 'bed', 'bookshelf', 'cabinet', 'chair', 'lamp',
               'monitor', 'plant', 'sofa', 'table')
    counts = dict(
        modelnet=dict(train=4183, test=856),
        shapenet=dict(train=17378, test=2492),
        scannet=dict(train=6110, test=1769))

    def find(self, split: str) -> list[File]:
        if self.domain == 'scannet':
            return [File(path, None, 'y')
                    for path in self._glob(f'scannet/{split}_*.h5')]
        # ShapeNet is stored y up, except for its plants.
        return [
            File(
                path, label,
                'y' if self.domain == 'shapenet' and label != 'plant' else 'z')
            for label in self.classes
            for path in self._glob(f'{self.domain}/{label}/{split}/*.npy')
        ]

    def read(self, path: Path) -> Contents:
        contents = read_file(path)
        contents.classes = self.classes
        return contents


class GraspNet(Benchmark):
    """GraspNetPC-10 (Shen et al., 2022), used as stored."""

    name = 'graspnet'
    normalize = False
    tree = ('GraspNetPointClouds/\n'
            '  train/{Synthetic,Real}/{kinect,realsense}/<0..9>/*.xyz\n'
            '  test/Real/{kinect,realsense}/<0..9>/*.xyz')
    classes = ('box', 'can', 'banana', 'drill', 'scissors', 'pear', 'dish',
               'camel', 'mouse', 'shampoo')
    counts = dict(
        synthetic=dict(train=21429),
        kinect=dict(train=10973, test=2560),
        realsense=dict(train=10698, test=2560))

    def find(self, split: str) -> list[File]:
        cameras = (['Synthetic/kinect', 'Synthetic/realsense']
                   if self.domain == 'synthetic' else [f'Real/{self.domain}'])
        return [
            File(path, label, 'z') for camera in cameras
            for number, label in enumerate(self.classes)
            for path in self._glob(f'{split}/{camera}/{number}/*.xyz')
        ]


class PointSegDA(Benchmark):
    """PointSegDA (Achituve et al., 2021), used as stored."""

    name = 'pointsegda'
    normalize = False
    holds_out = False
    tree = 'PointSegDAdataset/{adobe,faust,mit,scape}/{train,val,test}/*.npy'
    classes = ('head', 'hand', 'forearm', 'upper arm', 'torso', 'thigh',
               'shin', 'foot')
    counts = dict(
        adobe=dict(train=29, val=4, test=8),
        faust=dict(train=70, val=10, test=20),
        mit=dict(train=118, val=17, test=34),
        scape=dict(train=50, val=7, test=14))

    def find(self, split: str) -> list[File]:
        return [File(path, None, 'z')
                for path in self._glob(f'{self.domain}/{split}/*.npy')]

    def read(self, path: Path) -> Contents:
        contents = read_file(path)
        parts = np.load(path)[..., 3:4].ravel()
        if not parts.size or not np.isin(parts, range(1, 9)).all():
            raise DataError(f'{path}: expected the columns x, y, z and a '
                            'part from 1 to 8. Download the data set again.')
        contents.clouds[0].fields = dict(label=parts.astype(np.int64) - 1)
        contents.classes = self.classes
        return contents


LAYOUTS: dict[str, type[Layout]] = dict(
    folder=Layout, pointda=PointDA, graspnet=GraspNet, pointsegda=PointSegDA)
