"""One class for each point of a tile, a sweep or a room."""
from collections.abc import Sequence
from typing import Any

import numpy as np

from .base import Row
from .parts import PartTask
from .scores import class_ious, confusion_matrix, score_matrix

_AT_ONCE = 2**22  # Points that are counted together, to bound memory.


class SceneTask(PartTask):
    """Semantic segmentation of scenes. A domain's clouds are the blocks of
    its files, and an answer is that of parts."""

    name = 'scenes'
    model = dict(type='SceneSegmentor', backbone=dict(type='VoxelUNet'),
                 head=dict(type='LocalHead'))
    suffix = '_scene'
    tiled = True

    def labels(self, domain: Any) -> np.ndarray:
        """Give N labels for each block, in the shares that it has, so that
        even a few labelled cells are seen."""
        size = domain.store.num_points
        found = np.full((len(domain), size), -1)
        for summary, row in zip(found, domain.rows, strict=True):
            counts = np.bincount(domain.store.column('label', row) + 1)[1:]
            if counts.any():
                shares = 1 + (size - len(counts)) * counts // counts.sum()
                summary[:] = np.resize(np.arange(len(counts)).repeat(
                    shares.clip(1) * (counts > 0)), size)
        return found

    def carry(self, values: np.ndarray, domain: Any, index: int,
              rows: np.ndarray) -> np.ndarray:
        return np.where(rows < 0, -1, values[rows])

    def rows(self, answer: dict, classes: Sequence[str]) -> list[Row]:
        counts, sums = np.zeros((2, len(classes) + 1))
        for first in range(0, len(answer['labels']), _AT_ONCE):
            labels, confidences = (answer[key][first:first + _AT_ONCE]
                                   for key in ('labels', 'confidences'))
            counts += np.bincount(labels + 1, minlength=len(counts))
            sums += np.bincount(labels + 1, confidences, len(counts))
        return [(answer['file'], name, total / count) for name, total, count in
                zip(classes, sums[1:], counts[1:], strict=True) if count]

    def tally(self, truth: np.ndarray, predicted: np.ndarray,
              classes: Sequence[str]) -> np.ndarray:
        truth, predicted = truth.ravel(), predicted.ravel()
        return np.sum([
            confusion_matrix(truth[first:first + _AT_ONCE],
                             predicted[first:first + _AT_ONCE], len(classes))
            for first in range(0, len(truth), _AT_ONCE)], axis=0)

    def total(self, tallies: Sequence[np.ndarray], classes: Sequence[str],
              open_set: bool = False) -> dict:
        """Give ``miou`` over all points, and each class's IoU as its score."""
        matrix = np.sum(tallies, axis=0)
        scores = score_matrix(matrix, classes)
        if scores['metrics']:
            scores['per_class'] = ious = class_ious(matrix, classes)
            scores['metrics']['miou'] = float(np.mean([*ious.values()]))
        return scores

    def score(self, truth: np.ndarray, predicted: np.ndarray,
              classes: Sequence[str], open_set: bool = False) -> dict:
        return self.total([self.tally(truth, predicted, classes)], classes)
