import re
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from mmdas.apis.report import write_run_report
from mmdas.engine.prediction import Predictions
from mmdas.models import Objective, View
from mmdas.palette import class_colours
from mmdas.visualization import colours, probes

from .parts import clouds, load, section, tiny_model, words

CLASSES = ['bed', 'chair', 'lamp']


def outcome(dataset, labels):
    scores = np.eye(len(dataset.classes))[labels] * 0.7
    features = np.random.default_rng(0).normal(size=(len(labels), 4))
    return Predictions(dataset, np.arange(len(labels)),
                       scores + 0.3 / scores.shape[-1], features.repeat(4, 1))


@pytest.fixture
def report(tmp_path):

    def write(model, after, earlier=None, before=None, source=None, **more):
        result = dict(
            after.scored(), **after.dataset.metainfo, metrics_before=before
            and before.scored()['metrics'],
            confidence=100 * after.confidence.mean(),
            verdict='Self-training helped.', method='das', preset='small',
            seed=0, epochs=2, processes=1, domains=dict(
                source=source and '/data/cad',
                target='/data/scans'), clouds=dict(
                    source=6, target=6,
                    predicted=len(after.indices)), device='CPU',
            versions=dict(torch='2'), wall_time=90, circles=[], curves={})
        path = tmp_path / 'report.html'
        write_run_report(path, result | more, model, earlier,
                         [source] if source else [],
                         SimpleNamespace(after=after, before=before,
                                         every=[after]))
        return path.read_text(encoding='utf-8')

    return write


def test_page_shows_a_labelled_run(write_domain, report):
    target = load(write_domain('scans', [0, 0, 0, 0, 1, 2], CLASSES), CLASSES)
    source = load(write_domain('cad', [0, 1, 2] * 2, CLASSES), CLASSES)
    model, earlier = tiny_model(3), tiny_model(3, neck=False, seed=1)
    page = report(
        model, outcome(target, [0, 0, 0, 1, 1, 2]), earlier,
        outcome(target, [0, 1, 1, 1, 1, 2]), source,
        circles=[dict(epoch=1, counts=[41, 0, 17]),
                 dict(epoch=2, counts=[43, 5, 19])],
        curves={'loss': [[1, 2.], [2, 1.]], 'val/miou': [[2, 50.]]},
        warnings=['Few clouds were chosen.'], estimated_accuracy=61.27,
        plan=dict(lines=['Size: <used>.']))

    text = words(page)
    assert 'cad → scans' in text
    assert 'Accuracy 83.3 % +33.3 from 50.0% before self-training' in text
    assert 'Self-training helped.' in text and 'Size: <used>.' in text
    shown = re.findall('<span>(.*?)<', section(page, 'samples'))
    assert set(zip(shown[::2], shown[1::2], strict=True)) == {
        ('Source: bed', 'Target: predicted chair, labelled bed'),
        *((f'Source: {x}', f'Target: predicted {x} (right)') for x in CLASSES)}
    assert 'Estimated accuracy 61.3 %' in text
    assert 'Warning. Few clouds were chosen.' in text
    assert 'bed 75% 25% chair 100% 100%' in words(section(page, 'per_class'))
    assert words(section(page, 'confusion_matrix')).endswith(
        'bed 3 1 chair 1 lamp 1')
    circles = words(section(page, 'pseudo_labels'))
    assert '58 in the first, 67 in the last' in circles
    assert circles.endswith('41 43 5 17 19')
    assert 'mean IoU' in words(section(page, 'curves'))
    assert 'Before After Source Target' in words(section(page, 'tsne'))
    assert not re.search(r'(src|href)="(?!#|data:)|url\((?!#)', page)

    # The neck chooses with the backbone that it was trained with.
    rows = re.findall(r'scans.h5\[(\d)\]', section(page, 'kept_points'))
    points = View(torch.from_numpy(target.domain.points(np.int64(rows))))
    shown = [np.isclose(rgb, colours.BLUE).all(1)
             for _, rgb in clouds(section(page, 'kept_points'))[6:]]
    assert (shown == probes.kept_mask(model, earlier.backbone, points)).all()
    assert (shown != probes.kept_mask(model, model.backbone, points)).any()


def test_page_without_labels_or_source(write_domain, report):
    target = load(write_domain('scans', range(4), None), CLASSES)
    page = report(tiny_model(3, neck=False), outcome(target, [0, 2, 2, 2]))

    assert 'accuracy cannot be measured' in words(page)
    assert 'Confidence 80.0 %' in words(page)
    assert words(section(page, 'predicted_classes')).endswith(
        'bed 25% chair 0% lamp 75%')
    assert 'Target: predicted lamp' in words(section(page, 'samples'))
    assert 'confusion_matrix' not in page
    assert 'before self-training' not in page


@pytest.mark.filterwarnings('error::UserWarning')
def test_names_stay_text(write_domain, report):
    names = ['</script><b x="1">', r'$\oops$ & {{7}}', '_椅子']
    target = load(write_domain('<i>скан', [0, 1, 2], names), names)
    page = report(tiny_model(3), outcome(target, [0, 1, 1]),
                  warnings=['<u>\udcff</u>'])

    assert page.count('</script>') == 2
    assert not re.search('<b x|<u>|<i>с', page)
    for chart in ('per_class', 'confusion_matrix', 'tsne', 'kept_points'):
        assert all(name in words(section(page, chart)) for name in names)
    assert '<i>скан.h5[0]' in words(page)


def test_parts_show_truth_before_and_after(write_domain, report):
    truth = np.arange(64).reshape(2, 32) % 3
    target = load(write_domain('bodies', truth, CLASSES), CLASSES)
    model = tiny_model(3, neck=False, segments=True)
    page = report(model, outcome(target, truth * 0 + 2), model,
                  outcome(target, truth * 0 + 1))

    expected = [target.labels[0], [1] * 32, [2] * 32]
    shown = clouds(section(page, 'parts'))[:3]
    for labels, (points, rgb) in zip(expected, shown, strict=True):
        np.testing.assert_allclose(rgb, class_colours(3)[labels])
        given = target.domain.points(0)
        assert np.corrcoef(points[:, 0], given[:, 0])[0, 1] > 0.999
    wrong = np.isclose(clouds(section(page, 'parts'))[3][1], colours.RED)
    assert (wrong.all(1) == (target.labels[0] != 2)).all()
    assert 'lamp 33% 0%' in words(section(page, 'per_class'))


class Illustrated(Objective):
    title = 'Heights'

    def illustrate(self, model, points):
        assert not model.training and not torch.is_grad_enabled()
        ones = torch.ones(points.shape[:2])
        return {'Masked input': (points[:, :5], ones[:, :5].bool()),
                'Truth': (points, 10 * ones), 'Prediction': (points, 2 * ones),
                'Red': (points, ones[..., None] * torch.tensor([1., 0, 0]))}


def test_objectives_illustrate_themselves(write_domain, report):
    target = load(write_domain('scans', [0], CLASSES), CLASSES)
    model = tiny_model(3, neck=False)
    model.objectives['height'] = Illustrated(['target'])
    shown = section(report(model, outcome(target, [0])), 'objective_height')

    assert re.match('Heights .* 2 4 6 8 10 Masked input', words(shown))
    np.testing.assert_allclose(
        [rgb[0] for _, rgb in clouds(shown)],
        [colours.ORANGE, colours.SCALE[-1], colours.SCALE[0], [1, 0, 0]])


def test_a_hundred_classes_stay_small(write_domain, report):
    names = [f'class {i}' for i in range(100)]
    labels = np.arange(1000) % 100
    target = load(write_domain('scans', labels, names), names)
    page = report(tiny_model(100), outcome(target, labels),
                  circles=[dict(epoch=1, counts=[3] * 100)] * 10)

    assert len(page) < 1.5e6
    assert all(name in words(section(page, 'per_class')) for name in names)
