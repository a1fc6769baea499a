"""CAD models, E57, Draco and depth images."""
import json

import numpy as np
import pytest
import trimesh
from PIL import Image

from mmdas.datasets.folders import list_files
from mmdas.datasets.readers import limits, read_file
from mmdas.errors import DataError
from tests.common import REAL_DATA, ROOT, needs_real_data
from tests.test_datasets.contents import xyz_of
from tests.test_datasets.test_reader_properties import (
    any_cloud,
    read_or_refuse,
)

CAD = ROOT / 'tests/fixtures/cad'


@pytest.mark.parametrize('name', ['pin.step', 'pin.igs'])
def test_cad_model_comes_in_millimetres(name):
    """Both hold a cylinder of 20 by 50 mm; the IGES file is in inches."""
    pytest.importorskip('cascadio')
    contents = read_file(CAD / name)
    x, y, z = contents.clouds[0].xyz.T
    side = (z > 0.01) & (z < 49.99)

    assert contents.unit == 'mm' and contents.mesh
    np.testing.assert_allclose(np.hypot(x, y)[side], 10, atol=0.05)
    assert side.mean() == pytest.approx(50 / 60, abs=0.01)


def test_cad_model_that_is_cut_or_slow_is_refused(tmp_path, monkeypatch):
    pytest.importorskip('cascadio')
    (tmp_path / 'a.STP').write_bytes((CAD / 'pin.step').read_bytes()[:2000])
    with pytest.raises(DataError, match='damaged'):
        read_file(tmp_path / 'a.STP')
    monkeypatch.setattr(limits, 'CAD_SECONDS', 0.01)
    with pytest.raises(DataError, match='more than 0.01 seconds'):
        read_file(CAD / 'pin.step')


def test_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr('importlib.util.find_spec', lambda name: None)
    with pytest.raises(DataError, match='needs the package cascadio'):
        read_file(CAD / 'pin.step')


def test_e57_scans_are_placed_by_their_poses(tmp_path):
    pye57 = pytest.importorskip('pye57')
    points = np.random.default_rng(0).normal(size=(50, 3))
    scan = {f'cartesian{axis}': values.copy()
            for axis, values in zip('XYZ', points.T, strict=True)}
    scan['cartesianInvalidState'] = np.repeat(np.int8([0, 2]), [40, 10])
    with pye57.E57(str(tmp_path / 'a.e57'), 'w') as file:
        file.write_scan_raw(scan)
        file.write_scan_raw(scan, rotation=np.array([1, 0, 0, 1]) / 2**0.5,
                            translation=np.array([10.0, 0, 0]))

    contents = read_file(tmp_path / 'a.e57')

    x, y, z = points[:40].T
    np.testing.assert_allclose(
        xyz_of(contents), [np.r_[points[:40], np.c_[10 - y, x, z]]], atol=1e-5)
    assert contents.unit == 'm'


@pytest.mark.parametrize('name', ['a.glb', 'a.drc'])
def test_draco_mesh(tmp_path, name):
    draco = pytest.importorskip('DracoPy')
    box = trimesh.creation.box([1, 2, 4])
    data = (draco.encode(box.vertices, box.faces) if name == 'a.drc' else
            trimesh.Scene(box).export(file_type='glb', extension_draco=True))
    assert b'DRACO' in data
    (tmp_path / name).write_bytes(data)

    cloud, = xyz_of(read_file(tmp_path / name))

    on_side = np.isclose(np.abs(cloud), [0.5, 1, 2], atol=1e-3)
    np.testing.assert_allclose(on_side.mean(0), np.array([8, 4, 2]) / 14,
                               atol=0.01)


def write_extra(path, points):
    if path.suffix == '.drc':
        path.write_bytes(pytest.importorskip('DracoPy').encode(
            points, quantization_bits=24, preserve_order=True))
    else:
        with pytest.importorskip('pye57').E57(str(path), 'w') as file:
            file.write_scan_raw({f'cartesian{axis}': points[:, i].copy()
                                 for i, axis in enumerate('XYZ')})


@pytest.mark.parametrize('name', ['a.e57', 'a.drc'])
@pytest.mark.parametrize('seed', range(8))
def test_any_cloud_reads_back_and_any_cut_is_refused(tmp_path, name, seed):
    rng = np.random.default_rng(seed)
    write_extra(path := tmp_path / name, points := any_cloud(rng))
    np.testing.assert_allclose(xyz_of(read_file(path)), [points],
                               atol=1e-6 * np.abs(points).max())
    data = path.read_bytes()
    assert read_or_refuse(path, data[:rng.integers(len(data))]) is None


PINHOLE = dict(fx=50, fy=40, cx=15.5, cy=9)
DEPTH = np.random.default_rng(0).integers(500, 900, (20, 30), np.uint16)
DEPTH[0, :5] = 0


def frame(folder, names, camera=PINHOLE):
    mask = np.repeat(np.uint8([0, 7, 9]), 200).reshape(20, 30)
    for name, data in zip(names, (camera, DEPTH, mask), strict=False):
        (folder / name).parent.mkdir(exist_ok=True)
        if data is camera:
            (folder / name).write_text(json.dumps(camera))
        else:
            Image.fromarray(data).save(folder / name)
    return folder / names[1]


@pytest.mark.parametrize('camera', [
    PINHOLE, dict(K=[[50, 0, 15.5], [0, 40, 9], [0, 0, 1]]),
    dict(width=30, height=20,
         intrinsic_matrix=[50, 0, 0, 0, 40, 0, 15.5, 9, 1]),
    dict(fx=50, fy=40, ppx=15.5, ppy=9),
], ids=['plain', 'matrix', 'Open3D', 'RealSense'])
def test_depths_project_back_to_their_pixels(tmp_path, camera):
    path = frame(tmp_path, ['a.json', 'a.png'], camera)
    x, y, z = read_file(path).clouds[0].xyz[5:].T
    v, u = np.divmod(np.arange(5, 600), 30)
    np.testing.assert_allclose([50 * x / z + 15.5, 40 * y / z + 9, z],
                               [u, v, DEPTH.ravel()[5:]], atol=1e-9)


@pytest.mark.parametrize('names', [
    ('1.json', '1-depth.png', '1-label.png'),
    ('intrinsics.json', '1.tif', '1_mask.png'),
    ('camera.json', 'depth/1.png', 'instance/1.png')])
def test_mask_cuts_out_a_cloud_for_each_object(tmp_path, names):
    path = frame(tmp_path, names, dict(PINHOLE, depth_units_per_metre=1000))
    contents = read_file(path)
    assert list_files([tmp_path]) == [path] and contents.unit == 'm'
    np.testing.assert_allclose([xyz[:, 2] for xyz in xyz_of(contents)],
                               DEPTH.reshape(3, 200)[1:] / 1000)


@pytest.mark.parametrize('name, camera, cause', [
    ('other.json', PINHOLE, 'without intrinsics'),
    ('a.json', dict(PINHOLE, width=640), 'for another size'),
    ('a.json', dict(PINHOLE, cx=320), 'for another size'),
    ('a.json', dict(exposure=3), 'no intrinsics in a.json')])
def test_depths_need_their_own_intrinsics(tmp_path, name, camera, cause):
    with pytest.raises(DataError, match=cause):
        read_file(frame(tmp_path, [name, 'a.png'], camera))


def test_a_tiff_of_many_frames_is_not_its_first(tmp_path):
    path, image = frame(tmp_path, ['a.json', 'a.tif']), Image.fromarray(DEPTH)
    image.save(path, save_all=True, append_images=[image])
    with pytest.raises(DataError, match='2 pages'):
        read_file(path)


@needs_real_data
def test_real_frame_gives_its_objects_at_their_size():
    contents = read_file(REAL_DATA / 'ycb/frames/0001_000001-depth.png')
    can = contents.clouds[0].xyz
    assert contents.classes[contents.labels[0]] == '002_master_chef_can'
    # The can is 102 mm wide.
    assert 0.09 < np.ptp(np.nanpercentile(can[:, 0], [1, 99])) < 0.12
