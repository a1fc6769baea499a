import numpy as np
import pytest
from sklearn import metrics

from mmdas.tasks import OBJECTS, PARTS

score = OBJECTS.score


def test_closed_set_scores_match_scikit_learn():
    rng = np.random.default_rng(0)
    truth, predicted = rng.choice([0, 1, 1, 1, 3],
                                  90), rng.integers(4, size=90)
    scores = score(np.r_[truth, -1], np.r_[predicted, 2], 'abcd')
    recalls = 100 * metrics.recall_score(truth, predicted, labels=[0, 1, 3],
                                         average=None)
    assert scores['metrics'] == pytest.approx({
        'accuracy/top1': 100 * metrics.accuracy_score(truth, predicted),
        'accuracy/mean_class': recalls.mean()
    })
    assert scores['per_class'] == pytest.approx(
        dict(zip('abd', recalls, strict=True)))
    assert scores['confusion_matrix'] == metrics.confusion_matrix(
        truth, predicted).tolist()


@pytest.mark.parametrize('predicted, os_star, unk, hos', [
    ([0, 2, 1, 2, 0, 0, 1], 75, 25, 37.5),
    ([2, 2, 2, 2, 2, 2, 2], 0, 100, 0),
    ([1, 1, 0, 0, 0, 0, 0], 0, 0, 0),
])
def test_open_set_scores(predicted, os_star, unk, hos):
    scores = score(np.array([0, 0, 1, 2, 2, 2, 2]), np.array(predicted),
                   ['a', 'b', 'unknown'], open_set=True)['metrics']
    assert (scores['os_star'], scores['unk'], scores['hos']) == (os_star, unk,
                                                                 hos)


def test_miou_is_per_shape_and_skips_absent_parts():
    truth = np.array([[0, 0, 1, 1], [0, 0, 0, 0]])
    predicted = np.array([[0, 1, 1, 1], [0, 0, 0, 2]])
    shapes = [(1 / 2 + 2 / 3) / 2, (3 / 4 + 0) / 2]
    scores = PARTS.score(truth, predicted, 'abcd')['metrics']
    assert scores['miou'] == pytest.approx(100 * np.mean(shapes))


def test_no_labels_give_no_score():
    assert score(np.array([-1, -1]), np.array([0, 1]), 'ab')['metrics'] == {}
