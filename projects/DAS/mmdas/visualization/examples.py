"""Galleries that need only a model's predictions."""
from collections.abc import Sequence

import numpy as np

from ..engine.prediction import Predictions
from ..palette import class_colours
from . import colours
from .gallery import Cloud, Gallery
from .predicted import caption, example_rows


def part_legend(classes: Sequence[str]) -> list[tuple[str, np.ndarray]]:
    """Pair each part's name with its colour."""
    return list(
        zip(classes, class_colours(len(classes))[:-1], strict=True))


def samples(domains: dict[str, Predictions],
            classes: Sequence[str]) -> Gallery:
    """Show a few clouds of each domain, by name."""
    return Gallery(
        'samples', 'The clouds as the model sees them',
        'Coloured by height. All should stand upright on their floor.', [
            Cloud(clouds.points(row), colours.by_height(clouds.points(row)),
                  caption(clouds, row, name, classes), clouds.name(row))
            for name, clouds in domains.items()
            for row in example_rows(clouds, 6)
        ])


def _doubtful(target: Predictions, row: int, classes: Sequence[str]) -> Cloud:
    points, scores = target.points(row), target.scores[row]
    confidence = f'{target.confidence[row]:.0%}'
    if target.task.labels_points:
        return Cloud(points,
                     class_colours(len(classes))[scores.argmax(-1)],
                     f'{confidence} on average', target.name(row))
    label, truth = scores.argmax(), target.truth[row]
    verdict = ('' if truth < 0 else ' (right)'
               if truth == label else f' (truly {classes[truth]})')
    return Cloud(points, colours.by_height(points),
                 f'{classes[label]} {confidence}{verdict}', target.name(row))


def least_confident(target: Predictions, classes: Sequence[str]) -> Gallery:
    """Show the clouds that the model is least sure of, the worst first."""
    rows = target.confidence.argsort(kind='stable')[:12]
    return Gallery(
        'least_confident', 'Least confident targets',
        "Each with the model's answer and its probability. Look here for "
        'broken scans, shapes on their side and classes that the source '
        'lacks.', [_doubtful(target, row, classes) for row in rows],
        part_legend(classes) if target.task.labels_points else [])


def labelled_points(after: Predictions, before: Predictions | None,
                    classes: Sequence[str]) -> list[Gallery]:
    """Show the true parts of a few clouds beside the predicted ones, if the
    task has parts."""
    if not after.task.labels_points:
        return []
    views = {'Truth': after.truth} if (after.truth >= 0).any() else {}
    if before:
        views['Before phase 2'] = before.labels
    views['After phase 2' if before else 'Prediction'] = after.labels
    palette = class_colours(len(classes))
    return [Gallery(
        'parts', 'Parts', 'Target clouds, each point coloured by its part.', [
            Cloud(after.points(row), palette[labels[row]], title,
                  after.name(row))
            for row in example_rows(after, 12 // len(views))
            for title, labels in views.items()
        ], part_legend(classes), views=len(views))]
