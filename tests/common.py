"""What several test files need."""
import os
import socket
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
import torch

from mmdas import apis
from mmdas.datasets import synthetic
from mmdas.datasets.layouts import GraspNet, PointDA

ROOT = Path(__file__).parents[1]
REAL_DATA = Path(
    os.environ.get('MMDAS_TEST_DATA', ROOT.parent / 'shared/data'))
needs_real_data = pytest.mark.skipif(
    not REAL_DATA.is_dir(),
    reason='the real shapes are absent; set MMDAS_TEST_DATA to their folder')

# Options that make a run of the small preset take a second or two.
TINY = {
    'train_dataloader.batch_size': 6,
    'train_dataloader.sampler.clouds_per_epoch': 18,
    'train_dataloader.dataset.num_points': 48,
    'val_dataloader.dataset.num_points': 48,
    'test_dataloader.dataset.num_points': 48,
    'default_hooks.checkpoint.interval': 1,
    'default_hooks.checkpoint.max_keep_ckpts': -1,
    'report': False,
}
# An untrained model is sure of nothing, so let every cloud be selected.
SELECT_ALL = {'stages.phase2.selector.threshold': 0.0}


def words(options):
    return ['--cfg-options', *(f'{k}={v}' for k, v in options.items())]


def tiny_adapt(source, target, work_dir, options=None, **kwargs):
    defaults = dict(method='das', preset='small', epochs=4, source_up='z',
                    target_up='z', keep_size=False)
    return apis.adapt(source, target, work_dir=work_dir,
                      cfg_options=TINY | (options or {}), **defaults | kwargs)


def weights(path):
    return torch.load(path, weights_only=True)['state_dict']


def changed(first, second):
    """Name the weights that differ in any bit."""
    assert first.keys() == second.keys()
    return {key for key in first if not torch.equal(first[key], second[key])}


def free_port():
    with socket.socket() as probe:
        probe.bind(('127.0.0.1', 0))
        return str(probe.getsockname()[1])


def run(*command, cwd=None, check=True, **env):
    env = dict(os.environ, PYTHON=sys.executable, PORT=free_port()) | env
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=env, text=True,
                          capture_output=True, timeout=300)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def shape(kind, seed=0, count=200):
    """Sample one of the synthetic pieces of furniture."""
    rng = np.random.default_rng(seed)
    boxes = synthetic._boxes(synthetic.CLASSES[kind % 6], rng)
    return synthetic._surface(boxes, count, rng)[0]


def tabletop(objects, gap=4):
    """Stand objects in a row on a plane; give each point's, or −1."""
    rng = np.random.default_rng(0)
    plane = rng.uniform([-gap / 2, -2, -0.002],
                        [gap * (len(objects) - 0.5), 2, 0.002], (20_000, 3))
    placed = [x - [*x[:, :2].mean(0), x[:, 2].min()] + [gap * i, 0, 0]
              for i, x in enumerate(objects)]
    return np.concatenate([plane, *placed]), np.repeat(
        np.arange(-1, len(objects)), list(map(len, [plane, *objects])))


def y_up(points):
    return np.stack([points[..., 0], points[..., 2], -points[..., 1]], -1)


def write_h5(path, data, label=None, classes=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    with h5py.File(path, 'w') as file:
        file['data'] = data
        if label is not None:
            file['label'] = label
        if classes:
            file.attrs['classes'] = list(classes)


def save(path, array):
    path.parent.mkdir(parents=True, exist_ok=True)
    (np.save if path.suffix == '.npy' else np.savetxt)(path, array)


def write_pointda(root, per_class=3):
    """Lay out PointDA-10, with the same shapes in all three domains."""
    for split in ('train', 'test'):
        scans = []
        for label, name in enumerate(PointDA.classes):
            for i in range(per_class):
                cloud = shape(label, 100 * label + i) * 40 + 7
                file = f'{name}/{split}/{name}_{i:04}.npy'
                save(root / 'modelnet' / file, cloud)
                save(root / 'shapenet' / file,
                     cloud if name == 'plant' else y_up(cloud))
                scans.append(np.c_[y_up(cloud), np.zeros_like(cloud)])
        labels = np.repeat(np.arange(10), per_class).astype(np.int32)
        for i, part in enumerate(np.array_split(np.arange(len(scans)), 2)):
            write_h5(root / f'scannet/{split}_{i}.h5',
                     np.array(scans)[part], labels[part])
    return root


def write_graspnet(root, per_class=2):
    for folder in ('train/Synthetic', 'train/Real', 'test/Real'):
        for camera in ('kinect', 'realsense'):
            for label in range(len(GraspNet.classes)):
                for i in range(per_class):
                    save(root / f'{folder}/{camera}/{label}/scene_{i}.xyz',
                         shape(label, i, 64) / 3)
    return root


def body(seed, count=200):
    """A column whose eight parts are its eighths, as xyz and a label."""
    points = np.random.default_rng(seed).uniform(-1, 1, (count, 3))
    points[:, :2] *= 0.2
    return points, ((points[:, 2] + 1) * 4).astype(int)


def write_pointsegda(root):
    for domain in ('adobe', 'faust', 'mit', 'scape'):
        for split, count in dict(train=6, val=2, test=3).items():
            for i in range(count):
                points, parts = body(i)
                save(root / f'{domain}/{split}/{i}.npy', np.c_[points,
                                                               parts + 1])
    return root
