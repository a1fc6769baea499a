"""The predictions that figures are drawn from."""
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..datasets import Domain, DomainDataset
from ..datasets.sampler import fixed_sample

#: The most clouds of each domain in a t-SNE map.
MAP_CLOUDS = 240


@dataclass
class Predicted:
    """A model's output for n clouds of a domain.

    Attributes:
        domain (Domain): Where the clouds' points and names are.
        indices (np.ndarray): The clouds' places in it, shape (n,).
        scores (np.ndarray): Probabilities, shape (n, C) or (n, N, C).
        features (np.ndarray): Global features, shape (n, D).
        truth (np.ndarray): Labels, shape (n,) or (n, N), with −1 for none.
    """
    domain: Domain
    indices: np.ndarray
    scores: np.ndarray
    features: np.ndarray
    truth: np.ndarray

    @classmethod
    def of(cls, dataset: DomainDataset, indices: np.ndarray,
           scores: np.ndarray, features: np.ndarray) -> 'Predicted':
        """Add a dataset's labels, if they are of the kind predicted."""
        truth = dataset.labels[indices]
        if truth.shape != scores.shape[:-1]:
            truth = np.full(scores.shape[:-1], -1)
        return cls(dataset.domain, indices, scores, features, truth)

    def __len__(self) -> int:
        return len(self.indices)

    @property
    def per_point(self) -> bool:
        """Whether each point has a prediction of its own."""
        return self.scores.ndim == 3

    @property
    def labels(self) -> np.ndarray:
        """The predicted classes, shape (n,) or (n, N)."""
        return self.scores.argmax(-1)

    @property
    def best_labels(self) -> np.ndarray:
        """The true classes where they are known, else the predicted ones."""
        return np.where(self.truth >= 0, self.truth, self.labels)

    @property
    def confidence(self) -> np.ndarray:
        """Each cloud's top probability, or its points' mean, shape (n,)."""
        return self.scores.max(-1).reshape(len(self), -1).mean(1)

    def points(self, row: int) -> np.ndarray:
        """Give a cloud, shape (N, 3)."""
        return self.domain.points(self.indices[row])

    def name(self, row: int) -> str:
        """Give a cloud's file name."""
        return self.domain.cloud_name(self.indices[row])

    def caption(self, row: int, domain: str, classes: Sequence[str]) -> str:
        """Name a cloud's domain and class; a guess gets a question mark."""
        if self.per_point:
            return domain
        guess = '?' if self.truth[row] < 0 else ''
        return f'{domain}: {classes[self.best_labels[row]]}{guess}'

    def examples(self, count: int) -> np.ndarray:
        """Choose rows to show, of as many classes as there is room for."""
        if self.per_point:
            return spread(len(self), count)
        labels, rows = self.best_labels, fixed_sample(len(self), len(self))
        turns = np.empty(len(self), int)
        for label in np.unique(labels):
            members = rows[labels[rows] == label]
            turns[members] = np.arange(len(members))
        return np.lexsort((labels, turns))[:count]


def spread(size: int, count: int) -> np.ndarray:
    """Choose at most ``count`` of ``size`` indices, evenly spaced."""
    return np.linspace(0, size - 1, min(size, count)).round().astype(int)
