"""What a finished model makes of the target's objects or their parts."""
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..engine.prediction import Predictions, predict_dataset
from ..models import TaskModel
from ..tasks.base import Row
from ..tasks.scores import calibration_error
from .verdict import Change


def calibration(confidences: np.ndarray, answers: np.ndarray,
                truth: np.ndarray) -> float | None:
    """Give the calibration error where there are labels, if there are any."""
    known = truth >= 0
    return calibration_error(confidences[known], (answers == truth)[known]
                             ) if known.any() else None


class CloudOutcome:
    """Predictions for a target. Every rank must make one.

    Args:
        model (TaskModel): The final model.
        earlier (TaskModel, optional): The one before self-training.
        target (DomainDataset): The clouds that are scored.
        temperature (float): Divides the final model's logits.

    Attributes:
        after (Predictions): The final model's, for the scored clouds.
        before (Predictions, optional): The earlier one's.
        every (list[Predictions]): ``after``, and those of the other splits.
        answers (np.ndarray): The predicted classes.
    """

    def __init__(self, model: TaskModel, earlier: TaskModel | None,
                 target: Any, temperature: float) -> None:
        self.after = predict_dataset(model, target).softened(temperature)
        self.before: Predictions | None = (
            self.after if earlier is model else
            earlier and predict_dataset(earlier, target))
        self.every = [self.after, *(
            predict_dataset(model, *rest).softened(temperature)
            for rest in target.other_splits())]
        self.answers = self.after.labels

    def entries(self) -> dict:
        """Give its part of ``result.json``."""
        after, before = self.after, self.before
        return dict(after.scored(),
                    metrics_before=before and before.scored()['metrics'],
                    confidence=100 * float(after.confidence.mean()),
                    calibration_error=calibration(after.scores.max(-1),
                                                  after.labels, after.truth))

    def change(self) -> Change | None:
        """Compare the two models cloud by cloud."""
        after, before = self.after, self.before
        if not before:
            return None
        known = (after.truth >= 0).reshape(len(after), -1)
        scored = known.any(1)
        change = ((after.labels == after.truth).astype(float) -
                  (before.labels == after.truth)).reshape(known.shape)
        return Change(after.task.things,
                      float((after.labels != before.labels).mean()),
                      100 * change.sum(1)[scored] / known.sum(1)[scored])

    def rows(self, classes: list[str]) -> Iterator[Row]:
        """Yield the lines of ``predictions.csv``."""
        for part in self.every:
            for row, scores in enumerate(part.scores):
                points = part.points(row)
                every = np.arange(len(points))
                answer = part.task.answer(points, every, every, scores,
                                          classes, 0)
                yield from part.task.rows(dict(answer, file=part.name(row)),
                                          classes)
