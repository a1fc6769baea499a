import os
import shutil

import numpy as np
import pytest

from mmdas.datasets import Domain, DomainDataset, layouts
from mmdas.datasets.layouts import PointDA
from mmdas.errors import DataError
from tests import common
from tests.common import save, shape


@pytest.fixture(scope='module')
def pointda(tmp_path_factory):
    return common.write_pointda(tmp_path_factory.mktemp('x') / 'PointDA_data')


def everything(domain):
    return domain.points(np.arange(len(domain)))


@pytest.mark.parametrize('name', ['shapenet', 'scannet'])
def test_pointda_domains_are_all_stood_on_z(pointda, name):
    options = dict(layout='pointda', num_points=64)
    modelnet = Domain('modelnet', 'test', data_root=pointda, **options)
    other = Domain(name, 'test', data_root=pointda.parent, **options)
    np.testing.assert_allclose(
        everything(other), everything(modelnet), atol=1e-6)
    assert other.labels(
        PointDA.classes).tolist() == np.arange(10).repeat(3).tolist()
    assert np.linalg.norm(everything(other), axis=2).max(1) == pytest.approx(
        np.ones(30), abs=2e-3)


@pytest.mark.parametrize('name', ['modelnet', 'scannet'])
def test_indices_8_and_9_of_each_ten_validate(pointda, name):
    train, val, test = (everything(Domain(name, split, 'pointda', pointda, 64))
                        for split in ('train', 'val', 'test'))
    held = [8, 9, 18, 19, 28, 29]
    assert np.array_equal(val, test[held])
    assert np.array_equal(train, np.delete(test, held, axis=0))


def test_graspnet_is_used_as_stored(tmp_path):
    common.write_graspnet(tmp_path / 'GraspNetPointClouds/GraspNetPointClouds')
    real = Domain('kinect', 'test', 'graspnet', tmp_path, 64)
    np.testing.assert_allclose(real.points(7), shape(3, 1, 64) / 3, atol=1e-6)
    assert real.labels(layouts.GraspNet.classes)[7] == 3
    synthetic = Domain('synthetic', 'train', 'graspnet', tmp_path, 64)
    assert [synthetic.cloud_name(i) for i in (0, 16)] == [
        f'train/Synthetic/{camera}/0/scene_0.xyz'
        for camera in ('kinect', 'realsense')]


def test_pointsegda_labels_start_at_zero_and_follow_their_points(tmp_path):
    domain = Domain('mit', 'train', 'pointsegda',
                    common.write_pointsegda(tmp_path), 50)
    assert len(domain) == 6
    assert np.array_equal(domain.labels(layouts.PointSegDA.classes),
                          ((everything(domain)[..., 2] + 1) * 4).astype(int))


def test_a_missing_benchmark_shows_the_tree_and_the_download(tmp_path):
    with pytest.raises(DataError) as error:
        Domain('scannet', 'train', 'pointda', tmp_path)
    for part in (str(tmp_path), 'scannet/{train,test}_*.h5',
                 'drive.google.com', 'mmdas data download pointda'):
        assert part in str(error.value)


def test_classes_are_matched_by_name(tmp_path):
    common.write_h5(tmp_path / 'test.h5', [shape(i) for i in range(3)],
                    [0, 1, 2], ['Night_Stand', 'plant', 'bed'])
    options = dict(domain=str(tmp_path), split='test', num_points=16,
                   classes=['bed', 'night stand'])
    assert DomainDataset(**options).labels.tolist() == [1, -1, 0]
    assert DomainDataset(open_set=True, **options).labels.tolist() == [1, 2, 0]
    options_of_others = dict(options, classes=['cup', 'jug'], open_set=True)
    assert DomainDataset(**options_of_others).labels.tolist() == [-1] * 3
    assert DomainDataset(only=['bed'], **options).labels.tolist() == [0]


def test_the_cache_parses_once_and_notices_every_change(tmp_path, monkeypatch):
    reads = []
    read = layouts.read_file
    monkeypatch.setattr(layouts, 'read_file',
                        lambda *args: reads.append(args) or read(*args))
    for i in range(2):
        save(tmp_path / f'a/{i}.npy', shape(i))

    def load():
        before = sorted(tmp_path.rglob('*'))
        domain = Domain(str(tmp_path), 'train', num_points=16)
        assert sorted(
            tmp_path.rglob('*')) == before  # Nothing is written here.
        return domain

    first = everything(load())
    assert np.array_equal(everything(load()), first) and len(reads) == 2
    stat = (tmp_path / 'a/1.npy').stat()
    save(tmp_path / 'a/1.npy', shape(0))  # The same size and, next, time.
    os.utime(tmp_path / 'a/1.npy', ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert np.array_equal(everything(load()), first[[0, 0]])
    shutil.move(tmp_path / 'a', tmp_path / 'b')
    assert load().classes == ['b']
    save(tmp_path / 'b/2.npy', shape(2))
    assert len(load()) == 3


def test_all_bad_files_are_listed_at_once_and_again_from_the_cache(tmp_path):
    save(tmp_path / 'good.npy', shape(0))
    save(tmp_path / 'dot.npy', np.ones((40, 3)))
    (tmp_path / 'empty.xyz').touch()
    (tmp_path / 'part.step').write_text('ISO-10303-21;')
    for _ in range(2):
        with pytest.raises(DataError, match='(?s)3 file.*dot.npy.*no extent.*'
                           'empty.xyz.*part.step.*--skip-bad'):
            Domain(str(tmp_path), 'train', num_points=16)
    domain = Domain(str(tmp_path), 'train', num_points=16, skip_bad=True)
    assert [domain.cloud_name(i) for i in range(len(domain))] == ['good.npy']


def test_an_unusable_cache_names_its_variable(tmp_path, monkeypatch):
    save(tmp_path / 'a.npy', shape(0))
    monkeypatch.setenv('MMDAS_CACHE', str(tmp_path / 'a.npy'))
    with pytest.raises(DataError, match='MMDAS_CACHE'):
        Domain(str(tmp_path), 'train')


@common.needs_real_data
def test_real_domains_are_read_whole():
    scans = Domain(
        str(common.REAL_DATA / 'objects/scan'), 'test', num_points=32)
    assert np.bincount(scans.labels(scans.classes)).tolist() == [100] * 6
