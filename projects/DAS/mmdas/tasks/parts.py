"""One class for each point of an object."""
from collections.abc import Sequence
from typing import Any

import numpy as np

from .base import UNKNOWN, Row, Task
from .scores import confusion_matrix, mean_iou


def _nearest(points: np.ndarray, queries: np.ndarray) -> np.ndarray:
    from scipy.spatial import KDTree

    return KDTree(points).query(queries)[1]


class PartTask(Task):
    """Part segmentation. An answer has ``points``, ``labels``,
    ``confidences`` and ``scores``, with an entry for each row of the input,
    and says whether the whole is ``unknown``."""

    name = 'segmentation'
    things = 'points'
    model = dict(type='PartSegmentor', head=dict(type='PointHead'))
    suffix = '_seg'
    labels_points = True

    def labels(self, domain: Any) -> np.ndarray:
        return domain.store.fixed('label', domain.rows)

    def strata(self, labels: Any) -> np.ndarray:
        return np.zeros(len(labels), int)

    def drawn_labels(self, domain: Any, index: int,
                     rows: np.ndarray) -> np.ndarray:
        labels = domain.store.column('label', domain.rows[index])
        return np.where(rows < 0, -1, labels[rows])

    def carry(self, values: np.ndarray, domain: Any, index: int,
              rows: np.ndarray) -> np.ndarray:
        xyz = domain.store.column('xyz', domain.rows[index])
        places = (rows if rows.max() < len(values) else
                  _nearest(xyz[:len(values)], xyz[rows]))
        return np.where(rows < 0, -1, values[places])

    def answer(self, xyz: np.ndarray, valid: np.ndarray, sampled: np.ndarray,
               scores: np.ndarray, classes: Sequence[str],
               min_confidence: float) -> dict:
        nearest = _nearest(xyz[sampled], xyz[valid])
        labels, confidences = np.full(len(xyz), -1), np.zeros(len(xyz))
        labels[valid] = scores[:, :len(classes)].argmax(1)[nearest]
        confidences[valid] = scores.max(1)[nearest]
        unknown = bool(scores[:, len(classes):].sum(1).mean() > 0.5)
        labels[(confidences < min_confidence) | unknown] = -1
        spread = np.zeros((len(xyz), len(classes)), np.float32)
        spread[valid] = scores[nearest, :len(classes)]
        return dict(points=xyz, labels=labels, confidences=confidences,
                    scores=spread, unknown=unknown)

    def rows(self, answer: dict, classes: Sequence[str]) -> list[Row]:
        labels = answer['labels']
        if answer['unknown']:
            return [(answer['file'], UNKNOWN, answer['confidences'].max())]
        return [(answer['file'], classes[i],
                 float(answer['confidences'][labels == i].mean()))
                for i in np.unique(labels[labels >= 0])]

    def saved(self, answer: dict | None, size: int,
              classes: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        if answer is None:
            return np.full(size, -1), np.zeros(size)
        return answer['labels'], answer['confidences']

    def score(self, truth: np.ndarray, predicted: np.ndarray,
              classes: Sequence[str], open_set: bool = False) -> dict:
        """Add ``miou``, the mean over the shapes of each one's mean IoU."""
        scores = super().score(truth, predicted, classes, open_set)
        if scores['metrics']:
            scores['metrics']['miou'] = float(np.mean([
                mean_iou(confusion_matrix(t, p, len(classes)))
                for t, p in zip(truth, predicted, strict=True) if t.max() >= 0
            ]))
        return scores
