import pytest
import torch

from mmdas.engine import Evidence
from mmdas.engine import selectors as s


def test_the_confidence_threshold_rises_with_each_circle():
    scores = torch.tensor([[0.79, 0.21], [0.185, 0.815], [0.95, 0.05]])
    select = s.ConfidenceSelector()
    assert select(Evidence(scores, 0)).tolist() == [-1, 1, 0]
    assert select(Evidence(scores, 2)).tolist() == [-1, -1, 0]


def test_a_class_that_nothing_is_sure_of_keeps_its_surest_rows():
    top = torch.tensor([0.9, 0.85, 0.95, 0.6, 0.45, 0.3, 0.4, 0.35])
    select = s.ConfidenceSelector(min_ratio=0.3)
    assert select(Evidence(torch.stack([top, 1 - top], 1))).tolist() == [
        0, 0, 0, -1, -1, 1, -1, 1]


OPEN_SET = torch.tensor([
    [0.98, 0.01, 0.01],  # The surest of the five in class 0.
    [0.90, 0.05, 0.05],  # The second surest: ⌈0.25 × 5⌉ is 2.
    [0.80, 0.10, 0.10],
    [0.70, 0.15, 0.15],
    [0.40, 0.30, 0.30],  # The second least sure of all eight.
    [0.33, 0.34, 0.33],  # Alone in class 1, and the least sure: in both sets.
    [0.00, 0.00, 1.00],  # Sure of unknown, which is not what selects it.
    [0.10, 0.10, 0.80],
])


def test_entropy_quotas():
    labels = s.EntropyQuotaSelector(0.25, 0.25)(Evidence(OPEN_SET))
    assert labels.tolist() == [0, 0, -1, -1, 2, -1, -1, -1]


def test_the_floor_applies_to_known_classes():
    labels = s.EntropyQuotaSelector(0.25, 0.25, floor=0.95)(Evidence(OPEN_SET))
    assert labels.tolist() == [0, -1, -1, -1, 2, 2, -1, -1]


def test_unknown_can_go_to_rows_that_fit_no_known_class():
    scores = torch.tensor([[0.5, 0.01, 0.49], [0.05, 0.05, 0.9]])
    for among_known, labels in ((False, [2, -1]), (True, [-1, 2])):
        select = s.EntropyQuotaSelector(0, 0.5, among_known=among_known)
        assert select(Evidence(scores)).tolist() == labels


@pytest.mark.parametrize('classes', [2, 10])
def test_mlsp_s_threshold_sits_at_095_for_any_class_count(classes):
    scores = torch.zeros(2, classes)
    scores[:, :2] = torch.tensor([[0.04, 0.96], [0.94, 0.06]])
    assert s.SoftEntropySelector()(Evidence(scores)).tolist() == [1, -1]


def test_mlsp_s_measure_has_the_published_values():
    scores = torch.zeros(3, 10)
    scores[0, 0], scores[1, :2], scores[2] = 1, torch.tensor([.95, .05]), 0.1
    assert s.SoftEntropySelector.measure(scores).tolist() == pytest.approx(
        [1.4612, 1.5492, 2.3026], abs=1e-4)


def test_votes_go_by_angle_and_must_be_unanimous():
    source = torch.tensor([[9.0, 0], [1, 0.1], [0, 1], [0.1, 50]])
    target = torch.tensor([[0.1, 0], [0, 3], [1, 1.05]])
    evidence = Evidence(torch.ones(3, 5), 0, target,
                        s.Source(lambda: source,
                                 lambda: torch.tensor([4, 4, 2, 2])))
    assert s.VotingSelector(k=2)(evidence).tolist() == [4, 2, -1]
