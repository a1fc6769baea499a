"""Unknown inputs, wrong axes and units, tabletops, scores and the verdict."""
import csv
import importlib
import json
from types import SimpleNamespace

import numpy as np
import onnxruntime
import pytest
from plyfile import PlyData

from mmdas import apis
from mmdas.apis.estimate import Estimate
from mmdas.apis.outcomes import CloudOutcome
from mmdas.apis.verdict import verdict
from mmdas.datasets.synthetic import CLASSES
from mmdas.tasks.objects import ObjectTask
from mmdas_command import main
from tests.common import save, shape, tabletop, tiny_adapt, y_up

KINDS = (1, 2, 5)
LINE = np.linspace(0, 1, 200)[:, None] * [1, 0.5, 0.2]


def fresh(count=10, points=200):
    return [shape(kind, 500 + i, points) for kind in KINDS
            for i in range(count)]


@pytest.fixture(scope='module')
def model(folders, tmp_path_factory):
    """A model that knows sizes, for z-up clouds in metres."""
    root = tmp_path_factory.mktemp('trust')
    for kind in KINDS:
        for i in range(25):
            save(root / f'scans/{kind}_{i}.npy', shape(kind, 100 + i))
    tiny_adapt(folders[0], root / 'scans', root / 'run',
               {'train_dataloader.sampler.clouds_per_epoch': 180},
               method='source-only', epochs=6, keep_size=True,
               source_unit='m', target_unit='m')
    return root / 'run/model.pth'


def labels(inferencer, clouds):
    return [x['label'] for x in inferencer(clouds)['predictions']]


def test_inputs_unlike_all_in_training_are_unknown(model):
    inferencer = apis.CloudInferencer(model)
    ball = np.random.default_rng(0).normal(size=(200, 3))
    odd = [LINE, 1000 * shape(1), ball, tabletop(fresh(1))[0][::2]]
    found = labels(inferencer, fresh(20) + odd)
    assert found[-4:] == ['unknown'] * 4
    assert found[:-4].count('unknown') <= 6  # 5% of 60, and chance.
    assert 'unknown' not in labels(
        apis.CloudInferencer(model, unknown=False), fresh(20) + odd)


@pytest.mark.parametrize('change, advice', [
    (y_up, '--up y'), (lambda x: 1000 * x, '--unit mm')])
def test_another_axis_or_unit_is_named(model, change, advice):
    inferencer = apis.CloudInferencer(model)
    assert not inferencer(fresh())['warnings']
    with pytest.warns(UserWarning, match=advice):
        inferencer(list(map(change, fresh())))


def test_the_export_answers_unknown_and_warns(model, tmp_path, monkeypatch):
    apis.export(model, tmp_path / 'shipped')
    monkeypatch.syspath_prepend(tmp_path)
    prepare = importlib.import_module('shipped.preprocess').model_input
    about = json.loads((tmp_path / 'shipped/model.json').read_text())
    session = onnxruntime.InferenceSession(tmp_path / 'shipped/model.onnx')

    def run(points):
        return session.run(None, {'points': points[None]})[0][0]

    clouds = [*fresh(3), LINE]
    answers = apis.CloudInferencer(model)(clouds)['predictions']
    for cloud, answer in zip(clouds, answers, strict=True):
        np.testing.assert_allclose(
            run(prepare(cloud, about['preprocessing']).points),
            [answer['scores'][name] for name in about['classes']], atol=5e-3)
    check = importlib.import_module('shipped.mismatch').MismatchCheck(
        about, run)
    for cloud in map(y_up, fresh()):
        check.see(cloud, run(prepare(cloud, about['preprocessing']).points))
    assert '--up y' in check.warnings()[0]


def test_split_gives_each_object_a_row_and_its_points(model, tmp_path):
    points, owners = tabletop(fresh(1, 2000))
    save(tmp_path / 'table.npy', points)
    main(['predict', str(model), str(tmp_path / 'table.npy'), '--split',
          '--no-unknown', '--out', str(tmp_path / 'found.csv')])
    with open(tmp_path / 'found.csv') as file:
        rows = sorted(csv.DictReader(file), key=lambda row: float(row['x']))
    assert [row['label'] for row in rows] == [CLASSES[i] for i in KINDS]
    np.testing.assert_allclose([float(row['x']) for row in rows], [0, 4, 8],
                               atol=0.2)
    saved = PlyData.read(next(tmp_path.rglob('*.ply')))['vertex']['label']
    classes = apis.CloudInferencer(model).classes
    expected = np.array([*(classes.index(CLASSES[i]) for i in KINDS), -1])
    assert (saved == expected[owners]).mean() > 0.93


def test_score_counts_what_predict_answers(model, tmp_path, capsys):
    truth = [CLASSES[kind] for kind in np.roll(np.repeat(KINDS, 10), 2)]
    for i, (name, cloud) in enumerate(zip(truth, fresh(), strict=True)):
        save(tmp_path / f'{name}/{i}.npy', cloud)
    save(tmp_path / 'wire/0.npy', LINE)
    answers = labels(apis.CloudInferencer(model, unknown=False), fresh())
    accuracy = 100 * np.mean(np.array(answers) == truth)
    found = apis.score(model, tmp_path)
    assert 60 < found['metrics']['accuracy/top1'] == pytest.approx(accuracy)
    assert found['interval'][0] < accuracy < found['interval'][1] < 100
    assert (found['clouds'], found['other_clouds']) == (30, 1)
    assert found['other_unknown'] == 100
    main(['score', str(model), str(tmp_path)])
    assert f'accuracy/top1 {accuracy:.1f}' in capsys.readouterr().out


class Answers(SimpleNamespace):
    task = ObjectTask()

    def __len__(self):
        return len(self.labels)


@pytest.mark.parametrize('before, after, labelled, words', [
    (60, 90, True, 'helped: +30.0'), (90, 60, True, 'did harm: -30.0'),
    (88, 90, True, 'no clear difference'), (60, 90, False, '30% of the')])
def test_the_verdict_allows_for_chance(before, after, labelled, words):
    truth = np.full(100, 0 if labelled else -1)
    result = dict(method='os-das-plus', estimated_accuracy=50,
                  circles=[dict(counts=[90, 10 * labelled])],
                  metrics={'accuracy/top1': after} if labelled else {})
    outcome = CloudOutcome.__new__(CloudOutcome)
    outcome.after, outcome.before = (
        Answers(truth=truth, labels=(np.arange(100) >= right).astype(int))
        for right in (after, before))
    said = verdict(result, Estimate(dict(source=0.5, confidence=0.9)),
                   outcome.change())
    assert words in said and ('neglect=1' in said) != labelled
    poor = after < 70 or not labelled
    assert ('Do not rely' in said) == ('more --epochs' in said) == poor
