"""Galleries that need only a model's predictions."""
from collections.abc import Sequence

import numpy as np

from ..engine.prediction import Predictions
from ..palette import class_colours
from . import colours
from .gallery import Cloud, Gallery
from .predicted import best_labels, caption, example_rows, spread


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
        'Coloured by height.' + bool(source) * ' Each target cloud follows a '
        'source cloud of its class, as training simulates it. If the two '
        'differ in pose or in what they show, the plan is wrong.', [
            Cloud(points := clouds.points(rows[name][i]),
                  colours.by_height(points),
                  caption(clouds, rows[name][i], name, classes),
                  clouds.name(rows[name][i]))
            for i in range(len(rows['Target']))
            for name, clouds in domains.items()])


def _doubtful(target: Predictions, row: int, classes: Sequence[str]) -> Cloud:
    points, scores = target.points(row), target.scores[row]
    confidence = f'{target.confidence[row]:.0%}'
    if target.task.labels_points:
        return Cloud(points,
                     class_colours(len(classes))[scores.argmax(-1)],
                     f'{confidence} on average', target.name(row))
    label, truth = scores.argmax(), target.truth[row]
    verdict = ('' if truth < 0 else ' (right)'
               if truth == label else f', labelled {classes[truth]}')
    return Cloud(points, colours.by_height(points),
                 f'Predicted {classes[label]}, {confidence}{verdict}',
                 target.name(row))


def least_confident(target: Predictions, classes: Sequence[str]) -> Gallery:
    """Show the clouds that the model is least sure of, the worst first."""
    rows = target.confidence.argsort(kind='stable')[:12]
    return Gallery(
        'least_confident', 'Least confident targets',
        "Each with the model's answer and its probability. Look here for "
        'broken scans, shapes on their side and classes that the source '
        'lacks.', [_doubtful(target, row, classes) for row in rows],
        part_legend(classes) if target.task.labels_points else [])


def called_unknown(target: Predictions, classes: Sequence[str]) -> Gallery:
    """Count and show the clouds that an open-set model put in no class."""
    rows = np.flatnonzero(target.labels == len(classes) - 1)
    return Gallery(
        'unknown', 'Called unknown',
        f'{len(rows):,} of {len(target):,} target clouds were put in none of '
        "the source's classes." + ' The table has them all.' *
        (len(rows) > 12), [
            _doubtful(target, row, classes)
            for row in rows[spread(len(rows), 12)]
        ])


def labelled_points(after: Predictions, before: Predictions | None,
                    classes: Sequence[str]) -> list[Gallery]:
    """Show the true parts of a few clouds beside the predicted ones, if the
    task has parts."""
    if not after.task.labels_points:
        return []
    views = {'Labels': after.truth} if (after.truth >= 0).any() else {}
    if before:
        views['Before self-training'] = before.labels
    views['After self-training' if before else 'Prediction'] = after.labels
    palette, legend = class_colours(len(classes)), part_legend(classes)
    rows = example_rows(after, 4)
    painted = {title: palette[x[rows]] for title, x in views.items()}
    if 'Labels' in views:
        wrong = (after.truth != after.labels) & (after.truth >= 0)
        painted['Wrong points'] = colours.doubt(1.0 - wrong[rows])
        legend.append(('wrong', colours.RED))
    return [Gallery(
        'parts', 'Parts', 'Target clouds, each point coloured by its part.', [
            Cloud(after.points(row), rgb[i], title, after.name(row))
            for i, row in enumerate(rows) for title, rgb in painted.items()
        ], legend, 6 if len(painted) == 3 else 4, len(painted))]
