"""A file comes back whole, with its labels."""
import laspy
import numpy as np
import pytest
from plyfile import PlyData, PlyElement

from mmdas.datasets.readers import read_file
from mmdas.datasets.writers import Labelled, own_format
from tests.common import shape
from tests.writers import BIN_COLUMNS, MESH_WRITERS, WRITERS, write_h5

POINTS = shape(0, count=60)
LABELS = np.arange(60) % 4 - 1
CLASSES = ('10', '40', '70')
IDS = np.array([10, 40, 70, -1])[LABELS]


def rewrite(path, labels=LABELS, classes=CLASSES):
    out = path.parent / 'out' / path.name
    out.parent.mkdir()
    for place, write in own_format(path, out).items():
        write(Labelled(path, read_file(path, BIN_COLUMNS), classes, labels,
                       np.full(len(labels), 0.5)), place)
    return out


@pytest.mark.parametrize('ending', WRITERS)
def test_points_and_labels_read_back(tmp_path, ending):
    WRITERS[ending](tmp_path / f'a{ending}', POINTS)

    out = rewrite(tmp_path / f'a{ending}')

    contents = read_file(out, BIN_COLUMNS)
    cloud, = contents.clouds
    # A table without a header has no name for its last column.
    labels = cloud.fields.get('label', list(cloud.fields.values())[-1])
    if contents.classes:
        labels = np.array([*map(int, contents.classes), -1])[labels]
    assert out.name == f'a{ending}'
    np.testing.assert_allclose(cloud.xyz, POINTS, atol=1e-6)
    np.testing.assert_array_equal(labels, IDS)


def test_ply_keeps_its_other_fields_and_its_own_labels(tmp_path):
    old = np.rec.fromarrays([*POINTS.T, np.arange(60.0), np.ones(60, 'u1')],
                            names='x,y,z,time,label')
    PlyData([PlyElement.describe(old, 'vertex')]).write(tmp_path / 'a.ply')
    new = PlyData.read(rewrite(tmp_path / 'a.ply'))['vertex']
    np.testing.assert_array_equal(
        [new['time'], new['original_label'], new['label']],
        [old['time'], old['label'], IDS])


def test_las_keeps_its_header_and_fields(tmp_path):
    old = laspy.create(point_format=7)
    old.header.offsets = [5e5, 5e6, 0]
    old.x, old.y, old.z = (POINTS + old.header.offsets).T
    old.gps_time, old.classification = np.arange(60.0), np.full(60, 2)
    old.write(tmp_path / 'a.laz')

    new = laspy.read(rewrite(tmp_path / 'a.laz'))

    assert new.header.are_points_compressed
    for name in ('x', 'y', 'z', 'gps_time', 'classification'):
        np.testing.assert_array_equal(new[name], old[name])
    np.testing.assert_array_equal(new['label'], IDS)


def test_stack_gets_a_class_for_each_cloud(tmp_path):
    write_h5(tmp_path / 'a.h5', ['old'], data=POINTS.reshape(3, 20, 3),
             label=[0, 0, 0])
    new = read_file(rewrite(tmp_path / 'a.h5', np.array([1, 0, 1]), 'ab'))
    assert [new.classes[i] for i in new.labels] == ['b', 'a', 'b']


@pytest.mark.parametrize('ending', ['.obj', '.stl', '.glb', '.ply'])
def test_mesh_comes_back_as_ply(tmp_path, ending):
    MESH_WRITERS[ending](tmp_path / f'a{ending}', POINTS[:3], [[0, 1, 2]])
    out = rewrite(tmp_path / f'a{ending}', np.array([1]))
    if ending != '.ply':
        assert out.read_bytes() == (tmp_path / out.name).read_bytes()
        out = f'{out}.ply'
    ply = PlyData.read(out)
    assert set(ply['vertex']['label']) == {40}
    assert len(ply['vertex']) == (3 if ending == '.ply' else 16384)
