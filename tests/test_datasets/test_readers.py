"""What holds for every format."""
import re
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from mmdas.datasets.readers import read_file
from mmdas.errors import DataError
from tests.test_datasets.contents import xyz_of
from tests.writers import BIN_COLUMNS, MESH_WRITERS, WRITERS, write_stl

POINTS = np.random.default_rng(0).normal(size=(30, 3))
CORNERS = POINTS[:4]
FACES = np.array([[0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3]])
SURVEY = np.array([512_345.678, 5_412_345.678, 321.0])
FILES = [*(f'cloud{ending}' for ending in WRITERS),
         *(f'mesh{ending}' for ending in MESH_WRITERS)]


def write(path):
    if path.name.startswith('mesh'):
        MESH_WRITERS[path.name.removeprefix('mesh')](path, CORNERS, FACES)
    else:
        WRITERS[path.name.removeprefix('cloud')](path, POINTS)
    return path


@pytest.mark.parametrize('ending', WRITERS)
def test_points_come_back_in_order(tmp_path, ending):
    path = tmp_path / f'Stühle 椅子{ending}'
    WRITERS[ending](path, POINTS)

    contents = read_file(path, BIN_COLUMNS)

    cloud, = xyz_of(contents)
    np.testing.assert_allclose(cloud, POINTS, atol=1e-6)
    assert cloud.flags.writeable and cloud.dtype.isnative
    assert contents.labels is None and not contents.collection


@pytest.mark.parametrize('ending', WRITERS)
def test_survey_coordinates_are_kept_or_refused(tmp_path, ending):
    path = tmp_path / f'a{ending}'
    WRITERS[ending](path, POINTS + SURVEY)

    if ending.endswith('.bin'):
        with pytest.raises(DataError, match='32-bit floats.*steps of 0.5'):
            read_file(path, BIN_COLUMNS)
    else:
        np.testing.assert_allclose(read_file(path).clouds[0].xyz - SURVEY,
                                   POINTS, atol=1e-6)


@pytest.mark.parametrize('name', [
    name for name in FILES if not name.lower().endswith(
        ('.xyz', '.txt', '.csv', '.obj', 'cloud.bin'))])  # these have no count
@pytest.mark.parametrize('share', [0.3, 0.6, 0.9])
def test_truncated_file_is_refused_by_name(tmp_path, name, share):
    path = write(tmp_path / name)
    data = path.read_bytes()
    path.write_bytes(data[:int(share * len(data))])

    with pytest.raises(DataError, match=re.escape(f'{path}: ')):
        read_file(path, BIN_COLUMNS)


# The count in each format's header: as text, or its offset as an integer.
COUNTS = [
    ('cloud.ply', b'vertex 30', b'vertex %d'),
    ('cloud_text.ply', b'vertex 30', b'vertex %d'),
    ('mesh.ply', b'face 4', b'face %d'),
    ('mesh_text.ply', b'face 4', b'face %d'),
    ('cloud.pcd', b'POINTS 30', b'POINTS %d'),
    ('cloud_text.pcd', b'POINTS 30', b'POINTS %d'),
    ('cloud_compressed.pcd', b'POINTS 30', b'POINTS %d'),
    ('cloud.pts', b'30\n', b'%d\n'),
    ('cloud.npy', b'(30, 3), }        ', b'(%10d, 3), }'),
    ('mesh.off', b'4 4 0', b'%d 4 0'),
    ('mesh.gltf', b'"count": 4', b'"count": %d'),
    ('cloud.las', 107, None),
    ('cloud.las', 100, None),
    ('mesh.stl', 80, None),
]


def inflate(path, old, new, claim):
    data = path.read_bytes()
    path.write_bytes(
        data.replace(old, new % claim, 1) if new
        else data[:old] + claim.to_bytes(4, 'little') + data[old + 4:])


@pytest.mark.parametrize('claim', [10**9, 10**7])
@pytest.mark.parametrize('name, old, new', COUNTS)
def test_huge_claim_is_refused_in_little_memory(tmp_path, name, old, new,
                                                claim):
    path = write(tmp_path / name)
    read_file(path)  # imports the library
    inflate(path, old, new, claim)

    tracemalloc.start()
    try:
        with pytest.raises(DataError, match='declares|cannot hold|damaged'):
            read_file(path)
        assert tracemalloc.get_traced_memory()[1] < 5e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize('name, data, cause', [
    ('a.SLDPRT', b'\xd0\xcf', 'CAD model.*FreeCAD'),
    ('a.ptx', b'1', 'PTX scan.*CloudCompare'),
    ('a.bag', b'#ROSBAG V2.0', 'ROS bag.*bag_to_pcd'),
    ('a.fbx', b'Kaydara', 'FBX.*Blender'),
    ('a.ply.gz', b'\x1f\x8b', 'Unpack'),
    ('a.jpg', b'JFIF', r'does not know.*\.ply'),
    ('a.ply', b'', 'empty'),
    ('a.xyz', None, 'cannot be opened'),
])
def test_refusal_names_the_cause(tmp_path, name, data, cause):
    if data is not None:
        (tmp_path / name).write_bytes(data)
    with pytest.raises(DataError, match=f'{name}: .*{cause}'):
        read_file(tmp_path / name)


def test_rounded_mesh_in_map_coordinates_is_refused(tmp_path):
    write_stl(tmp_path / 'a.stl', CORNERS + SURVEY, FACES)
    with pytest.raises(DataError, match='32-bit floats'):
        read_file(tmp_path / 'a.stl')


def test_threads_read_what_one_thread_reads(tmp_path):
    paths = [write(tmp_path / name) for name in FILES] * 3

    def read(path):
        return read_file(path, BIN_COLUMNS).clouds[0].xyz

    with ThreadPoolExecutor(4) as pool:
        for path, cloud in zip(paths, pool.map(read, paths), strict=True):
            np.testing.assert_array_equal(cloud, read(path))
