"""The configs for LiDAR benchmarks, on made-up files in their layouts."""
import json

import numpy as np
import pytest

from mmdas import apis
from mmdas.engine import build_config
from tests.common import ROOT
from tests.scenes import BUILDING, GROUND, QUICK, TREE, tile

# Each data set's ids for road, car and vegetation.
IDS = dict(synlidar=(8, 1, 20), semantickitti=(40, 10, 70),
           nuscenes=(24, 17, 30))


def sweep(path, name, columns, count):
    xyz, classes = (x[:count] for x in tile(0, width=20))
    path.parent.mkdir(parents=True, exist_ok=True)
    np.c_[xyz - xyz.mean(0), np.zeros((count, columns - 3))].astype(
        'f4').tofile(path)
    return np.select([classes == x for x in (GROUND, BUILDING, TREE)],
                     IDS[name])


@pytest.fixture(scope='module')
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp('sweeps')
    for folder, count in [('synlidar/00', 3000),
                          ('semantickitti/dataset/sequences/00', 3000),
                          ('semantickitti/dataset/sequences/08', 2800)]:
        labels = sweep(root / folder / 'velodyne/0.bin', folder.split('/')[0],
                       4, count)
        (root / folder / 'labels').mkdir()
        labels.astype('<u4').tofile(root / folder / 'labels/0.label')
    tables = dict(scene=[], sample=[], sample_data=[], lidarseg=[])
    (folder := root / 'nuscenes/v1.0-trainval').mkdir(parents=True)
    for token, count in [('0001', 3000), ('0003', 2600)]:
        points, labels = f'samples/LIDAR_TOP/{token}.pcd.bin', f'{token}.bin'
        sweep(folder.parent / points, 'nuscenes', 5, count).astype(
            'u1').tofile(folder.parent / labels)
        for name, row in dict(
                scene=dict(name=f'scene-{token}'),
                sample=dict(scene_token=token),
                sample_data=dict(filename=points, sample_token=token),
                lidarseg=dict(filename=labels, sample_data_token=token)
        ).items():
            tables[name].append(dict(row, token=token))
    for name, rows in tables.items():
        (folder / f'{name}.json').write_text(json.dumps(rows))
    return root


@pytest.mark.parametrize('pair, scored, ground', [
    ('synlidar-to-semantickitti', 2800, 'road'),
    ('semantickitti-to-nuscenes', 2600, 'drivable surface')])
def test_a_pair_scores_the_validation_sweeps(root, tmp_path, pair, scored,
                                             ground):
    result = apis.train(build_config(
        ROOT / f'configs/dasplus/sweeps_{pair}.py', data_root=root, epochs=2,
        cfg_options=QUICK | dict(work_dir=str(tmp_path), report=False)))
    assert np.sum(result['confusion_matrix']) == scored
    assert set(result['per_class']) == {ground, 'car', 'vegetation'}
