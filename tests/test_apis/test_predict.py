import json
import subprocess
import sys

import numpy as np
import onnxruntime
import pytest
import torch
import trimesh
from mmdet3d.registry import MODELS

from mmdas.apis import CloudInferencer, export
from mmdas.datasets import Domain
from mmdas.datasets.preprocess import model_input
from mmdas.engine import build_config
from mmdas.engine.config_files import CONFIGS
from mmdas.engine.model_file import describe, save_model
from mmdas.errors import DataError, MMDASError
from mmdas_command import main
from tests.common import save, shape, tiny_adapt, y_up
from tests.writers import BIN_COLUMNS, MESH_WRITERS, WRITERS

from .test_adapt import rows


@pytest.fixture(scope='module')
def inferencer(trained):
    return CloudInferencer(trained / 'model.pth', up='z',
                           bin_columns=BIN_COLUMNS)


def scores(inferencer, inputs):
    return np.array([list(answer['scores'].values())
                     for answer in inferencer(inputs)['predictions']])


def predict(trained, *words):
    main(['predict', str(trained / 'model.pth'), *map(str, words)])


def test_predict_repeats_the_run_s_own_answers(trained, folders, tmp_path):
    predict(trained, folders[1], '--out', tmp_path / 'out.csv')
    for ours, theirs in zip(rows(tmp_path / 'out.csv'),
                            rows(trained / 'predictions.csv'), strict=True):
        assert ours['file'] == str(folders[1] / theirs['file'])
        assert ours['label'] == theirs['label']
        assert float(ours['confidence']) == pytest.approx(
            float(theirs['confidence']), abs=2e-3)


def test_the_answer_ignores_batch_order_units_and_offset(inferencer, trained):
    clouds = [shape(kind, 7) for kind in range(6)]
    together = scores(inferencer, clouds)
    assert np.array_equal(scores(inferencer, clouds[::-1])[::-1], together)
    assert np.array_equal(scores(inferencer, clouds[3]), together[3:4])
    moved = [
        np.random.default_rng(0).permutation(c) * 304.8 + 5e6 for c in clouds
    ]
    np.testing.assert_allclose(scores(inferencer, moved), together, atol=1e-4)
    stored_up = CloudInferencer(trained / 'model.pth')
    assert np.array_equal(scores(stored_up, list(map(y_up, clouds))), together)


@pytest.mark.parametrize('ending', WRITERS)
def test_every_point_format_gives_the_same_prediction(inferencer, ending,
                                                      tmp_path):
    clouds = [shape(kind, 3).round(3) + 1 for kind in (0, 2, 4)]
    for i, cloud in enumerate(clouds):
        WRITERS[ending](tmp_path / f'{i}{ending}', cloud)
    np.testing.assert_allclose(scores(inferencer, tmp_path),
                               scores(inferencer, clouds), atol=1e-3)


def test_every_mesh_format_gives_the_same_prediction(inferencer, tmp_path):
    def box(size, place):
        return trimesh.creation.box(size).apply_translation(place)

    table = trimesh.util.concatenate([box([1.4, 0.8, 0.05], [0, 0, 0.7])] + [
        box([0.06, 0.06, 0.7], [x, y, 0.35]) for x in (-0.65, 0.65)
        for y in (-0.35, 0.35)
    ])
    for i, (ending, write) in enumerate(MESH_WRITERS.items()):
        write(tmp_path / f'{i}{ending}', table.vertices, table.faces)
    answers = scores(inferencer, tmp_path)
    assert len(answers) == len(MESH_WRITERS) and set(answers.argmax(1)) == {2}
    assert np.ptp(answers, axis=0).max() < 1e-3


def test_a_confidence_floor(inferencer):
    answer, = inferencer(shape(2))['predictions']
    assert answer['confidence'] == answer['scores']['chair'] < 1
    floored, = inferencer(shape(2), answer['confidence'] + 1e-6)['predictions']
    assert floored == dict(answer, label='uncertain')


def test_bad_inputs_are_listed_together_or_skipped(inferencer, tmp_path):
    (tmp_path / 'a.ply').write_text('not a ply')
    inputs = [tmp_path / 'a.ply', np.ones((4, 3)), shape(1)]
    with pytest.raises(DataError, match='(?s)a.ply.*array 1: it has 4 valid'):
        inferencer(inputs)
    out = inferencer(inputs, skip_bad=True)
    assert (len(out['predictions']), len(out['problems'])) == (1, 2)


def test_names_stay_text_and_data_is_not_overwritten(trained, tmp_path,
                                                     monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / '=1+2, стул.csv', shape(2))
    for _ in range(2):  # The second time, the output lies among the inputs.
        predict(trained, '.', '--out', 'out.csv', '--up', '-z')
    assert [row['file'] for row in rows('out.csv')] == ["'=1+2, стул.csv"]
    with pytest.raises(SystemExit, match='no record of writing it'):
        predict(trained, '.', '--out', '=1+2, стул.csv')


class Unpickles:
    """Leaves a file behind if anything unpickles it."""

    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return open, (self.path, 'w')


def test_opening_a_model_file_runs_no_code(trained, tmp_path):
    marker, path = tmp_path / 'ran', tmp_path / 'model.pth'
    contents = torch.load(trained / 'model.pth', weights_only=True)
    torch.save(dict(contents, extra=Unpickles(marker)), path)
    with pytest.raises(MMDASError, match='not an MMDAS model'):
        CloudInferencer(path)
    contents['meta']['model']['head'] = dict(type='io.open', file=str(marker),
                                             mode='w')
    torch.save(contents, path)
    with pytest.raises(MMDASError, match="'io.open', which is not registered"):
        CloudInferencer(path)
    assert not marker.exists()


def test_a_newer_or_damaged_model_file_is_refused(trained, tmp_path):
    path = tmp_path / 'model.pth'
    contents = torch.load(trained / 'model.pth', weights_only=True)
    contents['meta']['format_version'] += 1
    torch.save(contents, path)
    with pytest.raises(MMDASError, match='Upgrade'):
        CloudInferencer(path)
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(MMDASError, match='damaged'):
        CloudInferencer(path)


WITHOUT_TORCH = """
import json, sys
sys.modules['torch'] = sys.modules['mmdas'] = sys.modules['numba'] = None
import numpy as np, onnxruntime
from preprocess import model_input

settings = json.load(open('model.json'))['preprocessing']
clouds = np.load('clouds.npy')
batch = np.stack([model_input(c, settings).points for c in clouds])
session = onnxruntime.InferenceSession('model.onnx')
print(json.dumps([session.run(None, dict(points=b))[0].tolist()
                  for b in (batch, batch[:1])]))
"""


@pytest.mark.parametrize('config, method', [
    ('mlsp/pointsegda_mit2faust.py', 'mlsp'),
    ('das/pointda_m2s.py', 'pointdan'),
    ('das/pointda_m2s.py', 'das-plus'),
])
def test_other_architectures_export_too(config, method, tmp_path):
    cfg = build_config(CONFIGS / config, method, 'small', cfg_options={
        'model.backbone.t_net': True})
    model = MODELS.build(cfg.model).eval()
    save_model(tmp_path / 'model.pth', model, describe(cfg, dict(
        classes=cfg.class_names, preprocessing=dict(num_points=40))))
    export(tmp_path / 'model.pth', tmp_path)
    points = torch.rand(3, 40, 3)
    session = onnxruntime.InferenceSession(tmp_path / 'model.onnx')
    np.testing.assert_allclose(
        session.run(None, dict(points=points.numpy()))[0],
        model(points).softmax(-1).detach(), atol=1e-5)


def symmetric_shapes():
    grid = np.indices((9, 9, 9)).reshape(3, -1).T / 8
    half, make = shape(2, count=20), trimesh.creation
    return [grid[(grid % 1 == 0).any(1)] * [1, 1, 2], grid[grid.min(1) == 0],
            np.r_[half, half * [-1, 1, 1]],
            *(np.array(mesh.subdivide().vertices) for mesh in (
                make.cone(0.5, 1), make.annulus(0.3, 0.5, 0.1), make.box()))]


@pytest.mark.parametrize('backbone', ['dgcnn', 'pointnext'])
def test_the_export_agrees_on_symmetric_shapes(domains, tmp_path, backbone):
    tiny_adapt(*domains, tmp_path, backbone=backbone, epochs=1)
    export(tmp_path / 'model.pth', tmp_path / 'out')
    about = json.loads((tmp_path / 'out/model.json').read_text())
    session = onnxruntime.InferenceSession(tmp_path / 'out/model.onnx')
    inferencer = CloudInferencer(tmp_path / 'model.pth', unknown=False)
    batch = np.stack([model_input(cloud, about['preprocessing']).points
                      for cloud in symmetric_shapes()])
    found = session.run(None, dict(points=batch))[0][:, :len(
        inferencer.classes)]
    np.testing.assert_allclose(found / found.sum(1, keepdims=True),
                               scores(inferencer, symmetric_shapes()),
                               atol=2e-5)


def test_a_run_prepares_symmetric_shapes_as_predict_does(tmp_path):
    for i, cloud in enumerate(symmetric_shapes()):
        save(tmp_path / f'{i}.npy', cloud)
    domain = Domain(str(tmp_path), 'all', num_points=48)
    for i, cloud in enumerate(symmetric_shapes()):
        points = model_input(cloud, domain.preprocessing).points
        np.testing.assert_array_equal(domain.fixed(i).xyz, points)
        assert 0 < np.abs(points - domain.points(i)).max() < 0.011


def test_the_export_goes_from_array_to_label_without_torch(trained, tmp_path):
    export(trained / 'model.pth', tmp_path)
    clouds = [y_up(shape(kind, 9)) * 1000 for kind in range(5)]
    np.save(tmp_path / 'clouds.npy', clouds)
    five, one = json.loads(subprocess.check_output(
        [sys.executable, '-c', WITHOUT_TORCH], cwd=tmp_path))
    inferencer = CloudInferencer(trained / 'model.pth')
    np.testing.assert_allclose(five, scores(inferencer, clouds), atol=1e-3)
    np.testing.assert_allclose(one, five[:1], atol=1e-5)
    assert json.loads((tmp_path / 'model.json').read_text())['classes'] == [
        *inferencer.classes, 'unknown']
    (tmp_path / 'preprocess.py').write_text('# mine')
    with pytest.raises(MMDASError, match='has been changed'):
        export(trained / 'model.pth', tmp_path)
