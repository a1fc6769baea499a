"""One class for each cloud."""
from collections.abc import Sequence
from typing import Any

import numpy as np

from .base import UNCERTAIN, UNKNOWN, Row, Task


class ObjectTask(Task):
    """Classification. An answer has ``label``, ``confidence`` and ``scores``
    by class name."""

    name = 'classification'
    things = 'clouds'
    model = dict(type='CloudClassifier', head=dict(type='CloudHead'))

    def labels(self, domain: Any) -> np.ndarray:
        return domain.store.labels[domain.rows]

    def strata(self, labels: Any) -> np.ndarray:
        return np.asarray(labels)

    def drawn_labels(self, domain: Any, index: int,
                     rows: np.ndarray) -> np.ndarray:
        return domain.store.labels[domain.rows[index]]

    def carry(self, values: np.ndarray, domain: Any, index: int,
              rows: np.ndarray) -> np.ndarray:
        return values

    def answer(self, xyz: np.ndarray, valid: np.ndarray, sampled: np.ndarray,
               scores: np.ndarray, classes: Sequence[str],
               min_confidence: float) -> dict:
        confidence = float(scores.max())
        names = [*classes, UNKNOWN][:len(scores)]
        label = names[int(scores.argmax())]
        return dict(label=label if confidence >= min_confidence else UNCERTAIN,
                    confidence=confidence,
                    scores=dict(zip(names, scores.tolist(), strict=True)))

    def rows(self, answer: dict, classes: Sequence[str]) -> list[Row]:
        return [(answer['file'], answer['label'], answer['confidence'])]

    def saved(self, answer: dict | None, size: int,
              classes: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        answer = answer or dict(label=None, confidence=0.0)
        named = answer['label'] in classes
        return (np.array([classes.index(answer['label']) if named else -1]),
                np.array([answer['confidence']]))
