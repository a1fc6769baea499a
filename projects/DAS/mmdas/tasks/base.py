"""What every task provides."""
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from .scores import score

#: A line of a table of predictions; see ``Task.columns``.
Row = tuple
UNCERTAIN, UNKNOWN = 'uncertain', 'unknown'


class Task(ABC):
    """A kind of answer: its head, labels, draws, metric and files.

    Labels have the shape of the head's output without its last axis, on a
    cloud's fixed sample of N points. −1 is no label.
    """

    #: Its name in configs and model files.
    name: str
    #: What gets a label, in the plural.
    things: str
    #: The config of its model and head, for a method that has another's.
    model: dict
    #: Ends the name of a method's or a preset's file for this task.
    suffix = ''
    #: Whether the points of one cloud can differ in label.
    labels_points = False
    #: Whether a file is too large for a network, which then takes blocks.
    tiled = False
    #: What its :meth:`rows` hold.
    columns: tuple[str, ...] = ('file', 'label', 'confidence')

    @abstractmethod
    def labels(self, domain: Any) -> np.ndarray:
        """Give a ``Domain``'s labels, as indices into its own classes."""

    @abstractmethod
    def strata(self, labels: Any) -> np.ndarray:
        """Group clouds by their labels, for class-balanced sampling: (n,)."""

    @abstractmethod
    def drawn_labels(self, domain: Any, index: int,
                     rows: np.ndarray) -> np.ndarray:
        """Give the files' labels for some rows of a dense cloud."""

    @abstractmethod
    def carry(self, values: np.ndarray, domain: Any, index: int,
              rows: np.ndarray) -> np.ndarray:
        """Move a fixed sample's pseudo-labels or weights to those rows."""

    @abstractmethod
    def answer(self, xyz: np.ndarray, valid: np.ndarray, sampled: np.ndarray,
               scores: np.ndarray, classes: Sequence[str],
               min_confidence: float) -> dict:
        """Turn a sample's probabilities into the answer for its whole cloud.

        Args:
            xyz (np.ndarray): The cloud as it was given, shape (n, 3).
            valid (np.ndarray): Its rows that are points.
            sampled (np.ndarray): The rows that the network saw.
            scores (np.ndarray): The network's probabilities. A column beyond
                the classes is that of ``unknown``.
            classes (Sequence[str]): The class names.
            min_confidence (float): Below it, no class is named.
        """

    @abstractmethod
    def rows(self, answer: dict, classes: Sequence[str]) -> list[Row]:
        """Sum up an answer, which also names its ``file``, for a table."""

    @abstractmethod
    def saved(self, answer: dict | None, size: int,
              classes: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Give the labels and confidences to save with a cloud of ``size``
        rows, which may have no answer."""

    def score(self, truth: np.ndarray, predicted: np.ndarray,
              classes: Sequence[str], open_set: bool = False) -> dict:
        """Compare predictions with labels; see :func:`scores.score`."""
        return score(truth, predicted, classes, open_set)

    def tally(self, truth: np.ndarray, predicted: np.ndarray,
              classes: Sequence[str]) -> np.ndarray:
        """Keep as much of one cloud as :meth:`total` needs."""
        return np.stack([truth, predicted])

    def total(self, tallies: Sequence[np.ndarray], classes: Sequence[str],
              open_set: bool = False) -> dict:
        """As :meth:`score`, from a :meth:`tally` of each cloud."""
        truth, predicted = np.stack(tallies, 1)
        return self.score(truth, predicted, classes, open_set)
