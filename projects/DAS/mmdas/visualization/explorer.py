"""The report's table of all target clouds, with as many shapes as fit."""
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..engine.prediction import Predictions
from ..palette import class_colours
from ..tasks.scores import confusion_matrix, mean_iou
from . import colours
from .gallery import packed, packed_points
from .text import printable

_BYTES, _NAME_BYTES = 9_000_000, 8_000_000  # For the whole, and its names.
_FEWEST, _MOST = 384, 4096  # The points of a shape.


@dataclass
class Explorer:
    """The ``data`` that the page's script makes a table of."""
    data: dict


def _shape(part: Predictions, row: int, points: int,
           classes: int) -> list[str]:
    """Give a cloud's points in detail or, for parts, those that the network
    saw, coloured by its answers and then with the wrong ones marked."""
    if not part.task.labels_points:
        xyz = part.dataset.domain.dense(part.indices[row]).xyz
        return [
            packed_points(np.random.default_rng(0).permutation(xyz)[:points])
        ]
    labels, truth = part.labels[row][:points], part.truth[row][:points]
    rgb = class_colours(classes)[labels]
    rgb[(labels != truth) & (truth >= 0)] = colours.RED
    return [packed_points(part.points(row)[:points]), packed(rgb)]


def _interest(truth: np.ndarray, answers: np.ndarray,
              confidence: np.ndarray) -> np.ndarray:
    """Order the rows: confident mistakes and doubtful answers, in turn."""
    ranks = confidence.argsort(kind='stable').argsort()
    wrong = np.flatnonzero((truth >= 0) & (truth != answers))
    ranks[wrong] = np.minimum(ranks[wrong],
                              (-ranks[wrong]).argsort().argsort())
    return ranks.argsort(kind='stable')


def explorer(parts: Sequence[Predictions], classes: Sequence[str]) -> Explorer:
    """List every cloud. Those of the first part are the ones that are scored.
    """
    clouds = [(part, row) for part in parts for row in range(len(part))]
    confidence = np.concatenate([part.confidence for part in parts])
    by_point = parts[0].task.labels_points
    truth, answers = (
        np.full(len(clouds), -1) if by_point else
        np.concatenate([getattr(part, name) for part in parts])
        for name in ('truth', 'labels'))
    names = [printable(part.name(row)) for part, row in clouds]
    order = _interest(truth, answers, confidence)
    costs = np.cumsum([len(names[i].encode()) + 16 for i in order])
    listed = np.sort(order[:costs.searchsorted(_NAME_BYTES) + 1])
    room = (_BYTES - costs[len(listed) - 1]) // (12 if by_point else 8)
    points = int(np.clip(room // len(listed), _FEWEST, _MOST))
    drawn = order[:min(len(listed), room // points)]
    data = dict(
        classes=list(map(printable, classes)), total=len(clouds),
        scored=int((listed < len(parts[0])).sum()), byPoint=by_point,
        names=[names[i] for i in listed], truth=truth[listed].tolist(),
        answers=answers[listed].tolist(),
        confidence=(1000 * confidence[listed]).round().astype(int).tolist(),
        shapes={int(listed.searchsorted(i)): _shape(*clouds[i], points,
                                                    len(classes))
                for i in drawn})
    if by_point:
        data['iou'] = [
            round(mean_iou(confusion_matrix(part.truth[row], part.labels[row],
                                            len(classes))))
            if part.truth[row].max() >= 0 else -1
            for part, row in (clouds[i] for i in listed)]
    return Explorer(data)
