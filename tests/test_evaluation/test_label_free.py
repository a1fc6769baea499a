import re

import numpy as np
import pytest

from mmdas.evaluation import label_free


def test_neighbour_agreement_counts_the_three_nearest():
    rng = np.random.default_rng(0)
    features = (np.eye(3).repeat(4, 0) +
                rng.normal(0, 1e-3, (12, 3))).astype(np.float32)
    predicted = np.arange(3).repeat(4)
    assert label_free.neighbour_agreement(predicted, features) == 1
    predicted[0] = 2  # It differs from its three, and each of them from it.
    assert label_free.neighbour_agreement(predicted, features) == 30 / 36


def test_the_confidence_threshold_matches_the_source_s_accuracy():
    def scores(*top):
        return np.array([[p, 1 - p] for p in top])

    source = scores(0.6, 0.7, 0.8, 0.9, 0.51)
    labels = np.array([0, 1, 1, 0, -1])  # Half right: the threshold is 0.75.
    assert label_free.thresholded_confidence(
        scores(0.74, 0.76, 0.1, 0.99, 0.5), source, labels) == 0.6


@pytest.mark.parametrize('counts, message', [
    ((100, 10, 40), None),
    ((95, 3, 2), '95% .* clouds are called a.*collapsed'),
    ((100, 100, 1), 'Hardly any .* called c\\.'),
    ((9, 0, 0), None),
])
def test_collapse_is_warned_of_and_mere_skew_is_not(counts, message):
    found = label_free.collapse_warnings(np.arange(3).repeat(counts), 'abc')
    assert len(found) == bool(message)
    assert not message or re.search(message, found[0])
