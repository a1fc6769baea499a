import h5py
import numpy as np
import pytest

from mmdas.datasets.readers import read_file
from mmdas.errors import DataError
from tests.test_datasets.contents import labels_of, xyz_of
from tests.writers import write_h5, write_npz

STACK = np.random.default_rng(0).normal(size=(4, 30, 6)).astype(np.float32)
XYZ = STACK[..., :3]
POINTS = XYZ.reshape(-1, 3)
PARTS = np.arange(120).reshape(4, 30) % 3
both_containers = pytest.mark.parametrize('suffix', ['.h5', '.npz'])


def read(tmp_path, suffix, **arrays):
    path = tmp_path / f'a{suffix}'
    (write_h5 if suffix == '.h5' else write_npz)(path, **arrays)
    return read_file(path)


@pytest.mark.parametrize('array', [
    STACK.reshape(-1, 6), XYZ, POINTS.T, np.moveaxis(XYZ, 2, 0),
    np.asfortranarray(POINTS), POINTS.astype('>f8'),
    np.c_[np.arange(120), POINTS],
    np.rec.fromarrays(POINTS.T[::-1], names='Z,Y,X'),
], ids=['columns', 'organised', 'transposed', 'planes', 'Fortran',
        'big-endian', 'id', 'records'])
def test_npy_is_one_cloud(tmp_path, array):
    np.save(tmp_path / 'a.npy', array)
    contents = read_file(tmp_path / 'a.npy')
    np.testing.assert_array_equal(xyz_of(contents), [POINTS])
    assert contents.labels is None and not contents.collection


def test_nan_and_zero_rows_are_left_in(tmp_path):
    scan = XYZ.copy()
    scan[0], scan[1] = np.nan, 0
    np.save(tmp_path / 'a.npy', scan)
    np.testing.assert_array_equal(read_file(tmp_path / 'a.npy').clouds[0].xyz,
                                  scan.reshape(-1, 3))


@pytest.mark.parametrize('array, cause', [
    (np.ones((48, 64)), 'depth image'),
    (np.ones((32, 32, 32)), 'voxel grid'),
    (np.ones((50, 2)), r'shape \(50, 2\)'),
    (np.ones((0, 3)), 'no points'),
    (np.ones((50, 3), bool), 'type bool'),
    (np.array({'points': POINTS}), 'pickled'),
])
def test_other_arrays_are_refused(tmp_path, array, cause):
    np.save(tmp_path / 'a.npy', array)
    with pytest.raises(DataError, match=cause):
        read_file(tmp_path / 'a.npy')


@both_containers
@pytest.mark.parametrize('arrays', [
    dict(data=STACK, label=np.uint8([[2], [0], [1], [2]]), normal=XYZ),
    dict(points=XYZ, labels=[2.0, 0.0, 1.0, 2.0]),
    dict(data=XYZ.swapaxes(1, 2), label=[2, 0, 1, 2], pid=PARTS),
    dict(data=XYZ, label=np.array([b'c', b'a', b'b', b'c'])),
])
def test_stack_with_a_label_per_cloud(tmp_path, suffix, arrays):
    contents = read(tmp_path, suffix, **arrays)
    np.testing.assert_array_equal(xyz_of(contents), XYZ)
    assert contents.labels == [2, 0, 1, 2] and contents.collection


@both_containers
@pytest.mark.parametrize('key', ['label', 'seg', 'pid'])
def test_labels_per_point(tmp_path, suffix, key):
    stack = read(tmp_path, suffix, data=XYZ, **{key: PARTS})
    scan = read(tmp_path, suffix, xyz=XYZ, **{key: PARTS})
    np.testing.assert_array_equal(labels_of(stack), PARTS)
    np.testing.assert_array_equal(labels_of(scan), [PARTS.ravel()])


@both_containers
@pytest.mark.parametrize('arrays', [
    dict(xyz=XYZ), dict(points=POINTS, colors=POINTS + 1), dict(arr_0=POINTS),
    {'scan/Points': POINTS}, dict(zip('xyz', POINTS.T, strict=True)),
])
def test_container_with_one_cloud(tmp_path, suffix, arrays):
    contents = read(tmp_path, suffix, **arrays)
    np.testing.assert_array_equal(xyz_of(contents), [POINTS])
    assert not contents.collection


def test_class_names_come_from_the_file_or_from_beside_it(tmp_path):
    (tmp_path / 'shape_names.txt').write_bytes(b'bed\r\nnight stand\r\n\r\n')
    shard = dict(data=XYZ, label=[0, 1, 1, 0])

    assert read(tmp_path, '.h5', **shard).classes == ('bed', 'night stand')
    for suffix in ('.h5', '.npz'):
        contents = read(tmp_path, suffix, classes=['Tu\u0308r', 'b'], **shard)
        assert contents.classes == ('Tür', 'b')


@pytest.mark.parametrize('arrays, cause', [
    (dict(a=POINTS, b=POINTS), 'which of its arrays'),
    ({'train/data': XYZ, 'test/data': XYZ}, "several arrays called 'data'"),
    (dict(data=XYZ, label=[0, 1]), r'shape \(2,\) for 4 clouds'),
    (dict(data=XYZ, label=[0, 1, 0.5, 1]), 'label 0.5'),
    (dict(data=XYZ, label=[1, 2, 1, 2], classes=['a', 'b']), 'only 2 class'),
    (dict(data=XYZ[:0]), 'no points'),
])
def test_doubtful_container_is_refused(tmp_path, arrays, cause):
    with pytest.raises(DataError, match=cause):
        read(tmp_path, '.h5', **arrays)


def test_h5_that_claims_a_billion_points_is_refused(tmp_path):
    with h5py.File(tmp_path / 'a.h5', 'w') as file:
        file.create_dataset('data', (10**6, 1000, 3), 'f4', chunks=True)
    with pytest.raises(DataError, match='declares 12,000,000,000 bytes'):
        read_file(tmp_path / 'a.h5')
