import numpy as np
import pytest
import trimesh

from mmdas.datasets.readers import read_file
from mmdas.errors import DataError
from tests.test_datasets.contents import xyz_of
from tests.writers import (
    MESH_WRITERS,
    write_gltf,
    write_npz,
    write_obj,
    write_off,
)

SIDES = np.array([1.0, 2.0, 4.0])
BOX = trimesh.creation.box(SIDES)
VERTICES, FACES = np.array(BOX.vertices), np.array(BOX.faces)


def sample(path, writer, vertices=VERTICES, faces=FACES, **options):
    writer(path, vertices, faces, **options)
    return read_file(path).clouds[0].xyz


@pytest.fixture
def box(tmp_path):
    return sample(tmp_path / 'box.obj', write_obj)


def test_points_cover_the_surface_by_area(box):
    on_side = np.isclose(np.abs(box), SIDES / 2)
    assert box.shape == (16384, 3) and on_side.any(1).all()
    np.testing.assert_allclose(on_side.mean(0), np.array([8, 4, 2]) / 14,
                               atol=1e-3)
    heights = box[on_side[:, 0], 2]
    shares = np.histogram(heights, 4, (-2, 2))[0] / len(heights)
    np.testing.assert_allclose(shares, 0.25, atol=0.02)
    # Any prefix covers the shape too.
    np.testing.assert_allclose(box[:1024].mean(0), 0, atol=0.1)


@pytest.mark.parametrize('ending', MESH_WRITERS)
def test_same_points_in_any_format_unit_and_order(tmp_path, box, ending):
    faces = np.random.default_rng(0).permutation(FACES)[:, ::-1]
    cloud = sample(tmp_path / f'a{ending}', MESH_WRITERS[ending],
                   VERTICES * 25.4 + 100, faces)
    np.testing.assert_allclose((cloud - 100) / 25.4, box, atol=1e-5)


@pytest.mark.parametrize('ending', [
    '.obj', '.off', '.ply', '_text.ply', '_text.stl', '_placed.glb'])
def test_mesh_in_map_coordinates(tmp_path, box, ending):
    offset = [512_345.678, 5_412_345.678, 321.0]
    cloud = sample(tmp_path / f'a{ending}', MESH_WRITERS[ending],
                   VERTICES + offset)
    np.testing.assert_allclose(cloud - offset, box, atol=1e-6)


def test_npz_with_faces_is_a_mesh(tmp_path, box):
    write_npz(tmp_path / 'a.npz', vertices=VERTICES, faces=FACES)
    np.testing.assert_array_equal(xyz_of(read_file(tmp_path / 'a.npz')), [box])


@pytest.mark.parametrize('ending', [
    '.obj', '_parts.obj', '.off', '.ply', '_text.ply', '_comment.ply'])
def test_mixed_and_concave_polygons(tmp_path, ending):
    ell = [(2, 1, 0), (1, 1, 0), (1, 2, 0), (0, 2, 0), (0, 0, 0), (2, 0, 0)]
    square = [(0, 0, 1), (1, 0, 1), (1, 1, 1), (0, 1, 1)]
    triangle = [(0, 0, 2), (2, 0, 2), (0, 2, 2)]
    faces = [[10, 11, 12], [0, 1, 2, 3, 4, 5], [6, 7, 8, 9]]

    x, y, z = sample(tmp_path / f'a{ending}', MESH_WRITERS[ending],
                     np.array(ell + square + triangle, float), faces).T

    np.testing.assert_allclose(np.bincount(z.round().astype(int)) / len(z),
                               np.array([3, 1, 2]) / 6, atol=1e-3)
    assert not ((x > 1) & (y > 1)).any()


@pytest.mark.parametrize('ending', ['.obj', '.off', '.ply', '_text.ply'])
def test_mesh_without_faces_is_a_cloud(tmp_path, ending):
    cloud = sample(tmp_path / f'a{ending}', MESH_WRITERS[ending], faces=[])
    np.testing.assert_array_equal(cloud, VERTICES)


@pytest.mark.parametrize('name, text', [
    ('a.obj', 'mtllib gone.mtl\r\n# Größe\r\n  v\t0 0 0 1 0 0\r\nv 1,5 0 0\r\n'
     'v 0 1 \\\r\n0\r\nvt 0 0\r\nl 1 2\r\nf\t1/1 2/1 3/1 # one\r\n'),
    ('a.off', '# OFF by hand\nCOFF\n# counts\n3 1 0\n\n0 0 0 9 9 9 9\n'
     '1.5 0 0 9 9 9 9 # b\n0 1 0 9 9 9 9\n3 0 1 2 0.5 0.5 0.5\n'),
    ('a.stl', 'SOLID Größe\r\nFACET NORMAL 0 0 1\r\nOUTER LOOP\r\n'
     'VERTEX 0 0 0\r\nVERTEX 1,5E+00 0 0\r\nVERTEX 0 1 0\r\nENDLOOP\r\n'
     'ENDFACET\r\nENDSOLID'),
], ids=['obj', 'off', 'stl'])
@pytest.mark.parametrize('encoding', ['utf-8-sig', 'cp1252', 'utf-16'])
def test_untidy_text_mesh(tmp_path, name, text, encoding):
    (tmp_path / name).write_bytes(text.encode(encoding))
    expected = sample(tmp_path / 'tidy.off', write_off,
                      [[0, 0, 0], [1.5, 0, 0], [0, 1, 0]], [[0, 1, 2]])
    np.testing.assert_array_equal(read_file(tmp_path / name).clouds[0].xyz,
                                  expected)


def test_glb_parts_are_placed_by_their_nodes(tmp_path):
    quarter_turn = [0, 0, 0.5**0.5, 0.5**0.5]
    nodes = [dict(translation=[10, 0, 0], children=[1, 2], camera=0),
             dict(name='leg', mesh=0, rotation=quarter_turn),
             dict(name='leg', mesh=0, scale=[2, 2, 2], translation=[0, 0, 20])]
    camera = dict(type='perspective',
                  perspective=dict(yfov=1, znear=1, aspectRatio=1))

    cloud = sample(tmp_path / 'a.glb', write_gltf, nodes=nodes,
                   cameras=[camera])

    upper = cloud[:, 2] > 10
    assert upper.mean() == pytest.approx(0.8, abs=1e-3)
    np.testing.assert_allclose(cloud[~upper].max(0), [11, 0.5, 2])
    np.testing.assert_allclose(cloud[upper].min(0), [9, -2, 16])


def test_gltf_with_its_buffer_beside_it(tmp_path, box):
    data = write_gltf(tmp_path / 'a.gltf', VERTICES, FACES,
                      buffers=[dict(uri='a.bin', byteLength=240)])
    with pytest.raises(DataError, match='a.bin'):
        read_file(tmp_path / 'a.gltf')
    (tmp_path / 'a.bin').write_bytes(data)
    np.testing.assert_array_equal(xyz_of(read_file(tmp_path / 'a.gltf')),
                                  [box])


def test_glb_of_points(tmp_path):
    points = dict(primitives=[dict(attributes=dict(POSITION=0), mode=0)])
    cloud = sample(tmp_path / 'a.glb', write_gltf, meshes=[points])
    np.testing.assert_array_equal(cloud, VERTICES)


@pytest.mark.parametrize('options, cause', [
    (dict(extensionsRequired=['EXT_meshopt_compression']), 'meshopt'),
    (dict(extensionsUsed=['EXT_mesh_gpu_instancing']), 'instancing'),
    (dict(nodes=[dict(children=[1]), dict(mesh=0, children=[0])]), 'loop'),
    (dict(nodes=[dict()]), 'no mesh'),
])
def test_glb_that_would_be_misread_is_refused(tmp_path, options, cause):
    with pytest.raises(DataError, match=cause):
        sample(tmp_path / 'a.glb', write_gltf, **options)


@pytest.mark.parametrize('ending', ['.obj', '.off', '.ply', '.glb'])
@pytest.mark.parametrize('vertices, cause', [
    (VERTICES[:-1], 'none of its 7 vertices'),
    (VERTICES * [1, 0, 0], 'no measurable area'),
    (VERTICES * [1, 1, np.nan], 'NaN'),
])
def test_broken_mesh_is_refused(tmp_path, ending, vertices, cause):
    with pytest.raises(DataError, match=cause):
        sample(tmp_path / f'a{ending}', MESH_WRITERS[ending], vertices)
