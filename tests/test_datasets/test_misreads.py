"""Files that could be read without error, and wrongly."""
import laspy
import numpy as np
import pytest
import trimesh
from plyfile import PlyData, PlyElement

from mmdas.datasets.readers import read_file
from mmdas.errors import DataError, OutOfMemory
from tests.common import shape
from tests.test_datasets.contents import labels_of, xyz_of
from tests.writers import BIN_COLUMNS, MESH_WRITERS, WRITERS, rows

POINTS = shape(0, count=600)
SQUARE = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]])
DEGREES = POINTS * [1 / 74_000, 1 / 111_000, 1] + [11.5, 48.1, 500]


def points_of(path):
    cloud, = xyz_of(read_file(path, BIN_COLUMNS))
    return cloud[np.isfinite(cloud).all(1)]


def write_fields(path, **fields):
    records = np.rec.fromarrays([*POINTS.T, *fields.values()],
                                names=['x', 'y', 'z', *fields])
    if path.suffix == '.csv':
        path.write_text(','.join(records.dtype.names) + '\n'
                        + rows(records.tolist(), ','))
    elif path.suffix == '.npy':
        np.save(path, records)
    else:
        PlyData([PlyElement.describe(records, 'vertex')]).write(path)
    return path


@pytest.mark.parametrize('ending', ['.obj', '.off', '.ply', '_text.ply'])
@pytest.mark.parametrize('size', [0.05, 100], ids=['marker', 'floor'])
def test_a_few_faces_do_not_hide_a_cloud(tmp_path, ending, size):
    path = tmp_path / f'a{ending}'
    MESH_WRITERS[ending](path, np.r_[SQUARE * size, POINTS],
                         [[0, 1, 2], [0, 2, 3]])
    np.testing.assert_allclose(points_of(path), POINTS)


def test_scene_of_points_and_markers_or_of_two_objects(tmp_path):
    path, cloud = tmp_path / 'a.glb', trimesh.PointCloud(POINTS)
    trimesh.Scene([cloud, trimesh.creation.box()]).export(path)
    np.testing.assert_allclose(points_of(path), POINTS, atol=1e-6)

    trimesh.Scene([cloud, trimesh.creation.icosphere()]).export(path)
    with pytest.raises(DataError, match='either could be the object'):
        read_file(path)


def test_a_fine_marker_does_not_hide_a_cloud(tmp_path):
    ball = trimesh.creation.icosphere(4, 0.1)
    MESH_WRITERS['.ply'](tmp_path / 'a.ply',
                         np.r_[ball.vertices + 1, POINTS], ball.faces)
    with pytest.raises(DataError, match='either could be the object'):
        read_file(tmp_path / 'a.ply')


def rings(seed):
    """A vase whose points come in the order of a mesh's vertices."""
    radius, height = np.random.default_rng(seed).uniform(0.5, 1.5, 2)
    z, angle = np.mgrid[0:1:20j, 0:6:20j].reshape(2, -1)
    return np.c_[radius * np.cos(angle), radius * np.sin(angle), height * z]


@pytest.mark.parametrize('suffix', ['.npy', '.npz', '.h5'])
@pytest.mark.parametrize('stack', [
    np.array([shape(i, count=256) for i in range(12)]),
    np.array([shape(i, count=64) for i in range(6)]),
    np.array([rings(i) for i in range(60)]),
    np.array([POINTS + 5 * i for i in range(12)]),
], ids=['sampled', 'small', 'in vertex order', 'moving'])
def test_stack_is_many_clouds(tmp_path, suffix, stack):
    WRITERS[suffix](tmp_path / f'a{suffix}', stack)
    np.testing.assert_array_equal(xyz_of(read_file(tmp_path / f'a{suffix}')),
                                  stack)


@pytest.mark.parametrize('arrays, cause', [
    (dict(points=[rings(0) * np.random.default_rng(i).uniform(0.95, 1, 3)
                  for i in range(20)]), 'could be 20 clouds'),
    (dict(pos=POINTS, batch=np.arange(600) // 200), "end to end.*'batch'"),
    (dict(coord=POINTS, offset=[200, 400, 600]), "end to end.*'offset'"),
    (dict(points=POINTS, lengths=[100, 200, 300]), "end to end.*'lengths'"),
])
def test_what_may_be_many_clouds_is_not_one(tmp_path, arrays, cause):
    np.savez(tmp_path / 'a.npz', **arrays)
    with pytest.raises(DataError, match=cause):
        read_file(tmp_path / 'a.npz')


@pytest.mark.parametrize('reach', [1, 0.05], ids=['whole', 'masked'])
@pytest.mark.parametrize('height, width', [(16, 900), (120, 160), (480, 640)])
def test_noisy_organised_scan_is_one_cloud(tmp_path, height, width, reach):
    rng = np.random.default_rng(0)
    v, u = np.mgrid[-0.4:0.4:height * 1j, -0.5:0.5:width * 1j]
    z = 2 + v - 0.5 * (np.hypot(u, v) < 0.2) + rng.normal(0, 0.01, u.shape)
    z[(rng.random(z.shape) < 0.2) | (np.abs(u) > reach)] = np.nan
    np.save(tmp_path / 'a.npy', np.dstack([u * z, v * z, z]))
    assert len(read_file(tmp_path / 'a.npy').clouds) == 1


@pytest.mark.parametrize('ending', WRITERS)
def test_degrees_are_refused_in_every_format(tmp_path, ending):
    WRITERS[ending](tmp_path / f'a{ending}', DEGREES)
    with pytest.raises(DataError, match='degrees'):
        read_file(tmp_path / f'a{ending}', BIN_COLUMNS)


@pytest.mark.parametrize('share', [0.01, 0.08, 0.6])
@pytest.mark.parametrize('marker, axes', [
    (-9999, [0, 1, 2]), (-9999, [2]), (3.4e38, [0, 1, 2]), (999, [0, 1])])
def test_no_data_markers_are_no_points(tmp_path, share, marker, axes):
    points, missing = POINTS.copy(), int(600 * share)
    points[:missing, axes] = marker
    np.save(tmp_path / 'a.npy', points)
    np.testing.assert_array_equal(points_of(tmp_path / 'a.npy'),
                                  POINTS[missing:])


def test_markers_among_heights_of_a_wide_tile(tmp_path):
    tile = POINTS * [4000, 4000, 50] + [5e5, 5e6, 100]
    tile[:30, 2], tile[30:60, 2] = -9999, -999
    np.save(tmp_path / 'a.npy', tile)
    np.testing.assert_array_equal(points_of(tmp_path / 'a.npy'), tile[60:])


def test_bytes_in_another_order_are_refused(tmp_path):
    WRITERS['.ply'](path := tmp_path / 'a.ply', POINTS)
    path.write_bytes(path.read_bytes().replace(b'little', b'big', 1))
    with pytest.raises(DataError, match='byte order'):
        read_file(path)


@pytest.mark.parametrize('suffix', ['.csv', '.npy', '.ply'])
@pytest.mark.parametrize('name, kept', [('Withheld', 0), ('valid', 1)])
def test_flagged_points_are_left_out(tmp_path, suffix, name, kept):
    flags = np.repeat(np.uint8([kept, 1 - kept]), [500, 100])
    path = write_fields(tmp_path / f'a{suffix}', **{name: flags})
    np.testing.assert_allclose(points_of(path), POINTS[:500])


def test_a_small_marker_goes_but_floors_and_padding_stay(tmp_path):
    floor = np.c_[POINTS[:200, :2] * 3, np.full(200, -1)]
    kept = np.r_[POINTS, floor, POINTS[[POINTS[:, 2].argmax()] * 200]] + 500
    np.save(tmp_path / 'a.npy', kept)
    np.testing.assert_array_equal(points_of(tmp_path / 'a.npy'), kept)

    np.save(tmp_path / 'a.npy', np.r_[POINTS, np.full((99, 3), -1)])
    np.testing.assert_array_equal(points_of(tmp_path / 'a.npy'), POINTS)


def test_a_pole_is_not_taken_for_degrees(tmp_path):
    np.save(tmp_path / 'a.npy', POINTS * [0.1, 0.1, 10] + [11.5, 48.1, 0])
    assert len(points_of(tmp_path / 'a.npy')) == 600


@pytest.mark.parametrize('name, point_format', [('a.las', 1), ('a.laz', 6)])
def test_las_classes_and_withheld_points(tmp_path, name, point_format):
    las = laspy.create(point_format=point_format)
    las.x, las.y, las.z = POINTS.T
    las.classification = np.tile([0, 2, 6], 200)
    las.withheld = np.arange(600) >= 400
    las.write(tmp_path / name)

    np.testing.assert_allclose(points_of(tmp_path / name), POINTS[:400],
                               atol=0.0051)
    np.testing.assert_array_equal(labels_of(read_file(tmp_path / name)),
                                  [[-1, 2, 6] * 200])


@pytest.mark.parametrize('header, first', [
    ('Zeit Rechts Hoch Tiefe', np.sort(POINTS[:, 0])),
    ('weight ax ay az', POINTS[::-1, 0]),
    ('intensity;a;b;c', POINTS[::-1, 0]),
    ('', 1.7e9 + np.sort(POINTS[:, 0])),
    ('', 1000 + np.arange(600) * 0.013),
])
def test_first_column_that_is_not_x_is_refused(tmp_path, header, first):
    separator = next((mark for mark in ';,' if mark in header), ' ')
    (tmp_path / 'a.txt').write_text(
        f'{header}\n' + rows(np.c_[first, POINTS], separator))
    with pytest.raises(DataError, match='x, y and z'):
        read_file(tmp_path / 'a.txt')


@pytest.mark.parametrize('header', [
    'time Zw Xw Yw', 'T z_cam x_cam y_cam', 'quality up east north'])
def test_axes_are_found_by_their_initials(tmp_path, header):
    (tmp_path / 'a.txt').write_text(
        f'{header}\n' + rows(POINTS[:, [1, 2, 0, 1]]))
    np.testing.assert_allclose(points_of(tmp_path / 'a.txt'), POINTS)


def test_points_sorted_along_x_are_no_times(tmp_path):
    points = np.unique(POINTS, axis=0)
    np.save(tmp_path / 'a.npy', np.c_[points, POINTS[:, 0]])
    np.testing.assert_array_equal(points_of(tmp_path / 'a.npy'), points)


NORMALS = POINTS / np.linalg.norm(POINTS, axis=1, keepdims=True)
COLOURS = np.random.default_rng(0).integers(256, size=(600, 3))


@pytest.mark.parametrize('name, values', [
    ('color.npy', COLOURS), ('chair_rgb.xyz', COLOURS / 255),
    ('Normals 1.csv', NORMALS), ('normals/1.npy', NORMALS),
    ('vertexColors.npy', np.c_[COLOURS, np.full(600, 255)])])
def test_colours_and_normals_are_no_clouds(tmp_path, name, values):
    (path := tmp_path / name).parent.mkdir(exist_ok=True)
    WRITERS[path.suffix](path, values)
    with pytest.raises(DataError, match='colours or normals'):
        read_file(path)

    WRITERS[path.suffix](path, POINTS)
    np.testing.assert_allclose(points_of(path), POINTS)


def test_fields_in_files_of_their_own_join_their_cloud(tmp_path):
    for name, values in dict(coord=POINTS, color=COLOURS, normal=NORMALS,
                             segment=np.arange(600) % 3 - 1).items():
        np.save(tmp_path / f'{name}.npy', values)
    cloud, = read_file(tmp_path / 'coord.npy').clouds
    np.testing.assert_equal(cloud.fields, dict(
        colour=COLOURS, normals=NORMALS, label=[-1, 0, 1] * 200))


@pytest.mark.parametrize('seen, unseen', [(4.0, -8.0), (0.9, 0.001)])
def test_invisible_splats_are_left_out(tmp_path, seen, unseen):
    path = write_fields(tmp_path / 'a.ply', scale_0=np.ones(600),
                        opacity=np.repeat([seen, unseen], [500, 100]))
    np.testing.assert_array_equal(points_of(path), POINTS[:500])


@pytest.mark.parametrize('ending', [
    '.ply', '_text.ply', '.pcd', '_text.pcd', '_compressed.pcd', '.las',
    '.npy', '.pts'])
def test_body_longer_than_declared_is_refused(tmp_path, ending):
    path = tmp_path / f'a{ending}'
    WRITERS[ending](path, POINTS)
    data = path.read_bytes()
    path.write_bytes(data + data[data.rindex(b'\n', 0, -200):])
    with pytest.raises(DataError, match='longer than its header says'):
        read_file(path)


@pytest.mark.parametrize('suffix', ['.ply', '.csv', '.npy'])
@pytest.mark.parametrize('name', [
    'label', 'scalar_Label', 'scalar_Classification', 'class'])
def test_labels_as_tools_save_them(tmp_path, suffix, name):
    labels = np.tile(np.float32([0, 3, 255, -100, np.nan, 65535]), 100)
    path = write_fields(tmp_path / f'a{suffix}', **{name: labels})
    np.testing.assert_array_equal(labels_of(read_file(path)),
                                  [[0, 3, -1, -1, -1, -1] * 100])


@pytest.mark.parametrize('place', ['velodyne', 'labels'])
def test_semantic_kitti_labels(tmp_path, place):
    for folder in ('velodyne', 'labels'):
        (tmp_path / folder).mkdir()
    WRITERS['.bin'](tmp_path / 'velodyne/7.bin', POINTS)
    np.tile(np.uint32([0, 40, 252 + (9 << 16)]), 200).tofile(
        tmp_path / place / '7.label')
    np.testing.assert_array_equal(
        labels_of(read_file(tmp_path / 'velodyne/7.bin')),
        [[-1, 40, 252] * 200])


def test_running_out_of_memory_is_not_called_damage(tmp_path, monkeypatch):
    np.save(tmp_path / 'a.npy', POINTS)
    monkeypatch.setattr(np.lib.format, 'read_array',
                        lambda _: np.empty(2**60, 'u1'))
    with pytest.raises(OutOfMemory, match='a.npy: there is not enough memory'):
        read_file(tmp_path / 'a.npy')
