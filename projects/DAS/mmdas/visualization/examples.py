"""Galleries that need only a model's predictions."""
from collections.abc import Sequence

import numpy as np

from . import colours
from .gallery import Cloud, Gallery
from .predicted import Predicted


def part_legend(classes: Sequence[str]) -> list[tuple[str, np.ndarray]]:
    """Pair each part's name with its colour."""
    return list(
        zip(classes, colours.class_colours(len(classes))[:-1], strict=True))


def samples(domains: dict[str, Predicted], classes: Sequence[str]) -> Gallery:
    """Show a few clouds of each domain, by name."""
    return Gallery(
        'samples', 'The clouds as the model sees them',
        'Coloured by height. All should stand upright on their floor.', [
            Cloud(clouds.points(row), colours.by_height(clouds.points(row)),
                  clouds.caption(row, name, classes), clouds.name(row))
            for name, clouds in domains.items() for row in clouds.examples(6)
        ])


def _doubtful(target: Predicted, row: int, classes: Sequence[str]) -> Cloud:
    points, scores = target.points(row), target.scores[row]
    confidence = f'{target.confidence[row]:.0%}'
    if target.per_point:
        return Cloud(points,
                     colours.class_colours(len(classes))[scores.argmax(-1)],
                     f'{confidence} on average', target.name(row))
    label, truth = scores.argmax(), target.truth[row]
    verdict = ('' if truth < 0 else ' (right)'
               if truth == label else f' (truly {classes[truth]})')
    return Cloud(points, colours.by_height(points),
                 f'{classes[label]} {confidence}{verdict}', target.name(row))


def least_confident(target: Predicted, classes: Sequence[str]) -> Gallery:
    """Show the clouds that the model is least sure of, the worst first."""
    rows = target.confidence.argsort(kind='stable')[:12]
    return Gallery(
        'least_confident', 'Least confident targets',
        "Each with the model's answer and its probability. Look here for "
        'broken scans, shapes on their side and classes that the source '
        'lacks.', [_doubtful(target, row, classes) for row in rows],
        part_legend(classes) if target.per_point else [])


def parts(after: Predicted, before: Predicted | None,
          classes: Sequence[str]) -> Gallery:
    """Show the true parts of a few clouds beside the predicted ones."""
    views = {'Truth': after.truth} if (after.truth >= 0).any() else {}
    if before:
        views['Before phase 2'] = before.labels
    views['After phase 2' if before else 'Prediction'] = after.labels
    palette = colours.class_colours(len(classes))
    return Gallery(
        'parts', 'Parts', 'Target clouds, each point coloured by its part.', [
            Cloud(after.points(row), palette[labels[row]], caption,
                  after.name(row))
            for row in after.examples(12 // len(views))
            for caption, labels in views.items()
        ], part_legend(classes), views=len(views))
