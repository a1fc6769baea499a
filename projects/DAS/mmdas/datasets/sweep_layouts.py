"""The native layouts of data sets of LiDAR sweeps."""
import json
from functools import cache
from pathlib import Path

import numpy as np

from ..errors import DataError
from .layouts import Layout
from .readers import Contents, read_file
from .store import File


class Sweeps(Layout):
    """A data set in the folder that its domain names. ``val`` and ``test``
    are both its official validation set, whose labels are public."""

    tree: str

    def find(self, training: bool) -> list[Path]:
        """List the sweeps for training, or those for scoring."""
        raise NotImplementedError

    def files(self, split: str) -> list[File]:
        wanted = dict(train=[True], all=[True, False]).get(split, [False])
        paths = [path for training in wanted for path in self.find(training)]
        if not paths:
            raise DataError(
                f'Found no {split} sweeps in {self.folder}. '
                f'Expected:\n\n{self.tree}\n\nPoint --data-root at '
                'the folder above it.')
        return [File(path, None, 'z') for path in dict.fromkeys(paths)]


class SemanticKITTI(Sweeps):
    """SemanticKITTI (Behley et al., 2019)."""

    tree = ('semantickitti/[dataset/]sequences/<00..10>/\n'
            '  velodyne/*.bin\n  labels/*.label')

    def find(self, training: bool) -> list[Path]:
        numbers = [0, 1, 2, 3, 4, 5, 6, 7, 9, 10] if training else [8]
        return [path for above in ('', 'dataset/') for number in numbers
                for path in sorted(self.folder.glob(
                    f'{above}sequences/{number:02}/velodyne/*.bin'))]


class SynLiDAR(Sweeps):
    """SynLiDAR (Xiao et al., 2022), all of which trains."""

    tree = ('synlidar/[sequences/]<00..12>/\n'
            '  velodyne/*.bin\n  labels/*.label')

    def find(self, training: bool) -> list[Path]:
        return [path for above in ('', 'sequences/') for path in
                sorted(self.folder.glob(f'{above}*/velodyne/*.bin'))]


@cache
def _nuscenes(root: Path) -> dict[Path, tuple[str, Path]]:
    """Give each labelled sweep its scene's name and its labels' file."""
    def table(name: str, *keys: str) -> dict[str, list]:
        path = root / f'v1.0-trainval/{name}.json'
        return {row['token']: [row[key] for key in keys] for row in
                (json.loads(path.read_bytes()) if path.is_file() else ())}

    scenes, samples = table('scene', 'name'), table('sample', 'scene_token')
    sweeps = table('sample_data', 'filename', 'sample_token')
    return {
        root / sweeps[token][0]:
        (scenes[samples[sweeps[token][1]][0]][0], root / labels) for token,
        labels in table('lidarseg', 'sample_data_token', 'filename').values()}


class NuScenes(Sweeps):
    """nuScenes-lidarseg (Fong et al., 2022), in its devkit's splits."""

    tree = ('nuscenes/\n  samples/LIDAR_TOP/*.pcd.bin\n'
            '  lidarseg/v1.0-trainval/*_lidarseg.bin\n'
            '  v1.0-trainval/{lidarseg,sample,sample_data,scene}.json')

    def find(self, training: bool) -> list[Path]:
        from nuscenes.utils import splits

        wanted = set(splits.train if training else splits.val)
        return sorted(path for path, (scene, _) in
                      _nuscenes(self.folder).items() if scene in wanted)

    def read(self, path: Path) -> Contents:
        contents, labels = read_file(path, 5), _nuscenes(self.folder)[path][1]
        cloud, = contents.clouds
        if not labels.is_file() or labels.stat().st_size != len(cloud):
            raise DataError(f'{labels}: should have a byte for each of the '
                            f'{len(cloud):,} points of {path}. Unpack '
                            'nuScenes-lidarseg again.')
        cloud.fields['label'] = np.fromfile(labels, np.uint8).astype(np.int64)
        return contents


SWEEPS: dict[str, type[Layout]] = dict(
    semantickitti=SemanticKITTI, synlidar=SynLiDAR, nuscenes=NuScenes)
