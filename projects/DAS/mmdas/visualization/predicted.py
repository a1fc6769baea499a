"""Choose and caption the predictions that figures show."""
from collections.abc import Sequence

import numpy as np

from ..datasets.sampling import fixed_sample
from ..engine.prediction import Predictions

#: The most clouds of each domain in a t-SNE map.
MAP_CLOUDS = 240


def best_labels(clouds: Predictions) -> np.ndarray:
    """Give the true classes where they are known, else the predicted ones."""
    return np.where(clouds.truth >= 0, clouds.truth, clouds.labels)


def caption(clouds: Predictions, row: int, domain: str,
            classes: Sequence[str]) -> str:
    """Name a cloud's domain, its class, and the model's answer if that is
    another or the only one known."""
    if clouds.task.labels_points:
        return domain
    truth, answer = clouds.truth[row], clouds.labels[row]
    if domain == 'Source':
        return f'Source: {classes[truth]}'
    return f'{domain}: predicted {classes[answer]}' + (
        '' if truth < 0 else ' (right)' if truth == answer else
        f', labelled {classes[truth]}')


def example_rows(clouds: Predictions, count: int) -> np.ndarray:
    """Choose rows to show, of as many classes as there is room for."""
    strata = clouds.task.strata(best_labels(clouds))
    rows, turns = fixed_sample(len(clouds), len(clouds)), np.empty_like(strata)
    for stratum in np.unique(strata):
        members = rows[strata[rows] == stratum]
        turns[members] = np.arange(len(members))
    return np.lexsort((strata, turns))[:count]


def spread(size: int, count: int) -> np.ndarray:
    """Choose at most ``count`` of ``size`` indices, evenly spaced."""
    return np.linspace(0, size - 1, min(size, count)).round().astype(int)
