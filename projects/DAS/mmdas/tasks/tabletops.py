"""One class for each of several objects on a plane."""
from collections.abc import Sequence

import numpy as np

from .base import Row
from .objects import ObjectTask


class TabletopTask(ObjectTask):
    """A classifier's use on whole tables. An answer has ``objects``: each a
    classifier's answer, with its ``position`` and its ``rows`` in the scan."""

    labels_points = True
    columns = (*ObjectTask.columns, 'x', 'y', 'z')

    def rows(self, answer: dict, classes: Sequence[str]) -> list[Row]:
        return [(answer['file'], found['label'], found['confidence'],
                 *found['position']) for found in answer['objects']]

    def saved(self, answer: dict | None, size: int,
              classes: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        labels, confidences = np.full(size, -1), np.zeros(size)
        for found in answer['objects'] if answer else ():
            labels[found['rows']], confidences[found['rows']] = super().saved(
                found, size, classes)
        return labels, confidences
