"""Galleries that need only a model's predictions."""
from collections.abc import Sequence

import numpy as np

from ..engine.prediction import Predictions
from ..palette import class_colours
from . import colours
from .gallery import Cloud, Gallery
from .predicted import best_labels, caption, example_rows


def part_legend(classes: Sequence[str]) -> list[tuple[str, np.ndarray]]:
    """Pair each part's name with its colour."""
    return list(
        zip(classes, class_colours(len(classes))[:-1], strict=True))


def samples(domains: dict[str, Predictions],
            classes: Sequence[str]) -> Gallery:
    """Show a few target clouds, each under a source cloud of its class."""
    target = domains['Target']
    rows = dict(Target=example_rows(target, 6))
    if source := domains.get('Source'):
        wanted = target.task.strata(best_labels(target))[rows['Target']]
        order = example_rows(source, len(source))
        strata = source.task.strata(source.truth)[order]
        # The nth of a class goes with the nth; an unknown one with any.
        rows['Source'] = np.array([
            np.roll(order[(strata == stratum) | (stratum not in strata)],
                    -(wanted[:i] == stratum).sum())[0]
            for i, stratum in enumerate(wanted)])
    return Gallery(
        'samples', 'The clouds as the model sees them',
        'Coloured by height.' + bool(source) * ' Above is the source as '
        'training shows it, and below the target. If the rows differ in pose '
        'or in what they show, the plan is wrong.', [
            Cloud(clouds.points(row), colours.by_height(clouds.points(row)),
                  caption(clouds, row, name, classes), clouds.name(row))
            for name, clouds in domains.items() for row in rows[name]
        ], columns=max(2, len(rows['Target'])))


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
        views['Before self-training'] = before.labels
    views['After self-training' if before else 'Prediction'] = after.labels
    palette = class_colours(len(classes))
    return [Gallery(
        'parts', 'Parts', 'Target clouds, each point coloured by its part.', [
            Cloud(after.points(row), palette[labels[row]], title,
                  after.name(row))
            for row in example_rows(after, 12 // len(views))
            for title, labels in views.items()
        ], part_legend(classes), views=len(views))]
