"""What can be said about predictions without their labels."""
from collections.abc import Sequence

import numpy as np
import torch

from .. import ops

_NEIGHBOURS = 3
_DOMINANT = 0.9  # The share of all answers at which one class has collapsed.
_LOST = 0.05  # The part of an even share below which a class counts as lost.


def neighbour_agreement(predicted: np.ndarray, features: np.ndarray) -> float:
    """Give the share of each cloud's nearest clouds that have its answer.

    Args:
        predicted (np.ndarray): Each cloud's class, shape (n,).
        features (np.ndarray): Its global feature, shape (n, D).
    """
    unit = ops.half_whitened(torch.from_numpy(features))
    nearest = ops.most_similar(unit, unit, 1 + _NEIGHBOURS)[:, 1:].numpy()
    return float((predicted[nearest] == predicted[:, None]).mean())


def thresholded_confidence(scores: np.ndarray, source_scores: np.ndarray,
                           source_labels: np.ndarray) -> float:
    """Give the share of scores (..., C) that are as sure as a threshold,
    set so that this share is the accuracy on the source (Garg et al., 2022).
    """
    labelled = source_labels >= 0
    wrong = (source_scores.argmax(-1) != source_labels)[labelled].sum()
    steps = np.r_[1 / scores.shape[-1],
                  np.sort(source_scores.max(-1)[labelled]), 1]
    threshold = steps[wrong:wrong + 2].mean()
    return float((scores.max(-1) >= threshold).mean())


def mix_weights(labels: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """Weigh source labels so that their classes are as common as among the
    target's answers. A label of −1 gets no weight."""
    size = max(labels.max(), answers.max()) + 1
    wanted = np.bincount(answers.ravel(), minlength=size) + 1e-6
    given = np.bincount(labels[labels >= 0], minlength=size).clip(1)
    return np.where(labels >= 0, (wanted / given)[labels], 0)


def forest_agreement(measures: np.ndarray, answers: np.ndarray,
                     source_measures: np.ndarray, source_labels: np.ndarray,
                     weights: np.ndarray) -> float:
    """Give the share of a model's answers that a forest on simple measures
    (n, D) gives too, over the forest's own accuracy on the source, which is
    the most that a perfect model could expect."""
    from sklearn.ensemble import ExtraTreesClassifier

    forest = ExtraTreesClassifier(60, max_features=0.3, bootstrap=True,
                                  oob_score=True, random_state=0)
    forest.fit(source_measures, source_labels)
    own = forest.classes_[forest.oob_decision_function_.argmax(1)]
    best = np.average(own == source_labels, weights=weights)
    agreed = (forest.predict(measures) == answers).mean()
    return float(min(1, agreed / max(best, 1e-6)))


def has_collapsed(predicted: np.ndarray) -> bool:
    """Tell whether nearly all answers are one class."""
    most = int(np.bincount(predicted.ravel()).max())
    return most >= _DOMINANT * predicted.size


def collapse_warnings(predicted: np.ndarray, classes: Sequence[str],
                      things: str = 'clouds') -> list[str]:
    """Warn of classes that take nearly all answers, or nearly none.

    Under five answers for each class, either can be chance.
    """
    if predicted.size < 5 * len(classes):
        return []
    shares = np.bincount(predicted.ravel(),
                         minlength=len(classes)) / predicted.size
    advice = 'Check the up axis, and compare with --method source-only.'
    if has_collapsed(predicted):
        return [f"{shares.max():.0%} of the target's {things} are called "
                f'{classes[int(shares.argmax())]}. Unless that is so, the '
                f'classes have collapsed. {advice}']
    lost = ', '.join(name for name, share in zip(classes, shares, strict=True)
                     if share < _LOST / len(classes))
    return [f"Hardly any of the target's {things} are called {lost}. If it "
            f'has such {things}, the model misses them. {advice}'
            ] if lost else []
