"""The estimate, on evidence whose truth is known."""
import numpy as np
import pytest
import torch
import torch.nn.functional as F

from mmdas.apis.estimate import estimate
from mmdas.apis.evidence import Evidence, Sample
from tests.common import shape, y_up

KINDS = (1, 2, 5)


def sample(first, count=40, change=lambda x: x, names=(0, 1, 2)):
    """A sure and steady model, which gives each kind of shape a name."""
    truth = torch.arange(count * 3) % 3
    points = np.stack([change(shape(KINDS[kind], first + i, 64))
                       for i, kind in enumerate(truth)])
    logits = 9 * F.one_hot(torch.tensor(names)[truth], 3).float()
    features = F.one_hot(truth, 8) + 0.01 * torch.randn(len(truth), 8)
    return Sample(torch.tensor(points).float(), logits, features, truth)


def judged(target, source=True, open_set=False):
    return estimate(Evidence(target, target, sample(0) if source else None),
                    open_set).entries()


@pytest.mark.parametrize('names, truth', [
    ((0, 1, 2), 100), ((0, 2, 1), 33.3), ((0, 1, 1), 66.7), ((1, 1, 1), 33.3)])
def test_a_sure_and_steady_model_is_not_taken_at_its_word(names, truth):
    found = judged(sample(500, names=names))
    if truth > 60:
        assert found['estimated_accuracy'] == pytest.approx(truth, abs=8)
    else:
        assert 'under 60%' in found['estimate']['withheld']


def test_self_training_that_overturns_sure_answers_lowers_the_estimate():
    target, source = sample(500), sample(0)
    earlier = sample(500, names=(0, 1, 1))
    found = estimate(Evidence(target, target, source, (earlier, source)),
                     False)
    assert found.weakest == 'unadapted'
    assert found.accuracy == pytest.approx(2 / 3 + 0.05, abs=0.02)


@pytest.mark.parametrize('target, options, reason', [
    (dict(change=y_up), {}, 'another axis'),
    (dict(change=lambda x: 10 * x), {}, 'another unit'),
    (dict(change=lambda x: x / np.linalg.norm(x, axis=1, keepdims=True)), {},
     'unlike'),
    (dict(count=5), {}, 'only 15 clouds'),
    ({}, dict(source=False), 'without the source'),
    ({}, dict(open_set=True), 'unknown class')])
def test_thin_evidence_is_withheld_with_its_reason(target, options, reason):
    found = judged(sample(500, **target), **options)
    assert found['estimated_accuracy'] is None
    assert reason in found['estimate']['withheld']
