"""BIN, PCD, PLY and LAS clouds."""
import struct

import laspy
import lzf
import numpy as np
import pytest
from plyfile import PlyData, PlyElement

from mmdas.datasets.readers import read_file
from mmdas.errors import DataError
from tests.test_datasets.contents import labels_of, xyz_of
from tests.writers import pcd_header, rows, write_las

RNG = np.random.default_rng(0)
POINTS = RNG.normal(size=(240, 3)).astype(np.float32)
LABELS = np.arange(240) % 5


def write_bin(path, columns, count=(), dtype='<f4'):
    table = np.c_[POINTS, RNG.integers(32, size=(240, columns - 3))]
    np.r_[count, table.ravel()].astype(dtype).tofile(path)


@pytest.mark.parametrize('columns, count', [
    (3, ()), (4, ()), (5, ()), (6, ()), (11, 240)])
def test_bin_with_its_column_count(tmp_path, columns, count):
    write_bin(tmp_path / 'a.bin', columns, count)
    cloud, = xyz_of(read_file(tmp_path / 'a.bin', columns))
    np.testing.assert_array_equal(cloud, POINTS)


@pytest.mark.parametrize('written, given, cause', [
    (dict(columns=4), None, '--bin-columns N'),
    (dict(columns=5), 4, 'every 5, not every 4'),
    (dict(columns=4), 3, 'every 4, not every 3'),
    (dict(columns=4), 7, 'not whole rows of 7'),
    (dict(columns=11, count=240), 4, 'Set --bin-columns 11'),
    (dict(columns=11, count=300), 11, 'declares 300 points but holds 240'),
    (dict(columns=3, dtype='<f8'), 3, 'not hold float32'),
])
def test_bin_is_never_guessed(tmp_path, written, given, cause):
    write_bin(tmp_path / 'a.bin', **written)
    with pytest.raises(DataError, match=cause):
        read_file(tmp_path / 'a.bin', given)


def pcd_body(encoding, columns):
    if encoding == 'ascii':
        return rows(np.column_stack(
            [column.astype(object) for column in columns]), '\t ').encode()
    if encoding == 'binary':
        return np.hstack([column.reshape(240, -1).view(np.uint8)
                          for column in columns]).tobytes() + bytes(100)
    raw = b''.join(column.tobytes() for column in columns)
    packed = lzf.compress(raw, 2 * len(raw))
    return struct.pack('<II', len(packed), len(raw)) + packed


@pytest.mark.parametrize('encoding, padded', [
    ('ascii', True), ('ascii', False), ('binary', True),
    ('binary_compressed', True), ('binary_compressed', False)])
def test_pcd_with_padding_and_lower_case_types(tmp_path, encoding, padded):
    x, y, z = POINTS.T.copy()
    pad = [np.full((240, 4), 9, np.uint8)] * padded
    header = pcd_header(240, encoding, 'x _ y z _ label', '4 1 4 4 1 4',
                        'f u f f u u', '1 4 1 1 4 1')
    body = pcd_body(encoding, [x, *pad, y, z, *pad, LABELS.astype('<u4')])
    (tmp_path / 'a.pcd').write_bytes(f'# Größe\n{header}'.encode() + body)

    contents = read_file(tmp_path / 'a.pcd')

    np.testing.assert_array_equal(xyz_of(contents), [POINTS])
    np.testing.assert_array_equal(labels_of(contents), [LABELS])


def test_old_organised_pcd_with_windows_line_ends(tmp_path):
    (tmp_path / 'a.pcd').write_bytes(
        b'VERSION .5\r\nFIELDS x y z\r\nSIZE 4 4 4\r\nTYPE F F F\r\n'
        b'WIDTH 1\r\nHEIGHT 2\r\nDATA ascii\r\nnan nan nan \r\n1 2 3 \r\n')
    np.testing.assert_array_equal(read_file(tmp_path / 'a.pcd').clouds[0].xyz,
                                  [[np.nan] * 3, [1, 2, 3]])


@pytest.mark.parametrize('text', [True, False])
@pytest.mark.parametrize('camera_first', [True, False])
@pytest.mark.parametrize('label_type', ['u1', 'f4'])
def test_ply_cloud_with_other_fields(tmp_path, text, camera_first, label_type):
    vertex = np.rec.fromarrays([LABELS.astype(label_type), *POINTS.T],
                               names='label,x,y,z')
    elements = [PlyElement.describe(vertex, 'vertex'),
                PlyElement.describe(vertex[:1], 'camera')]
    PlyData(elements[::-1] if camera_first else elements,
            text).write(tmp_path / 'a.ply')

    contents = read_file(tmp_path / 'a.ply')

    np.testing.assert_allclose(xyz_of(contents), [POINTS])
    np.testing.assert_array_equal(labels_of(contents), [LABELS])


def test_text_ply_keeps_more_digits_than_it_declares(tmp_path):
    (tmp_path / 'a.ply').write_bytes(
        b'ply\r\nformat ascii 1.0\r\nelement vertex 1\r\nproperty float x\r\n'
        b'property float y\r\nproperty float z\r\nend_header\r\n'
        b'512345.678 5412345.678 1\r\n')
    assert read_file(tmp_path / 'a.ply').clouds[0].xyz.tolist() == [
        [512345.678, 5412345.678, 1]]


@pytest.mark.parametrize('point_format', [3, 6, 7, 8, 9, 10])
def test_laz_in_several_chunks_with_extra_bytes(tmp_path, point_format):
    points = np.tile(POINTS, (210, 1))
    las = laspy.create(point_format=point_format, file_version='1.4')
    las.add_extra_dim(laspy.ExtraBytesParams('range', 'f4'))
    las.x, las.y, las.z = points.T
    las.write(tmp_path / 'a.laz', laz_backend=laspy.LazBackend.Lazrs)
    np.testing.assert_allclose(read_file(tmp_path / 'a.laz').clouds[0].xyz,
                               points, atol=0.0051)


def test_laz_with_a_damaged_layer_size_is_refused(tmp_path):
    path = tmp_path / 'a.laz'
    write_las(path, POINTS, compress=True, version='1.4')
    data = bytearray(path.read_bytes())
    start, = struct.unpack_from('<I', data, 96)
    struct.pack_into('<I', data, start + 8 + 30 + 4, 10**7)
    path.write_bytes(data)
    with pytest.raises(DataError, match='damaged'):
        read_file(path)


def test_las_in_degrees_is_refused(tmp_path):
    system = laspy.vlrs.known.WktCoordinateSystemVlr('GEOGCS["WGS 84"]')
    write_las(tmp_path / 'a.las', POINTS, version='1.4', vlrs=[system])
    with pytest.raises(DataError, match='latitude and longitude'):
        read_file(tmp_path / 'a.las')
