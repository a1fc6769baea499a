"""Score a model file on a folder of labelled clouds."""
import os
from pathlib import Path

import numpy as np

from ..datasets import DomainDataset, SceneDataset
from ..datasets.folders import listing_once
from ..errors import DataError
from ..tasks.scores import accuracy_interval, calibration_error, has_label
from .checks import load_checked
from .inferencer import CloudInferencer
from .labels import label_domains
from .scene_outcomes import SceneOutcome

_BATCH_POINTS = 8192


def _score_scenes(inferencer: CloudInferencer, dataset: SceneDataset) -> dict:
    scores = SceneOutcome(inferencer.model, None, dataset,
                          inferencer.temperature).entries()
    if not scores['metrics']:
        raise DataError(
            f"{dataset.domain.name} has no label among the model's classes, "
            f'which are {", ".join(dataset.classes)}. Give --class-map or '
            '--label-field.')
    return dict(scores, clouds=len(dataset), other_clouds=0, unknown=0.0,
                other_unknown=None, interval=None)


def _outputs(inferencer: CloudInferencer,
             dataset: DomainDataset) -> np.ndarray:
    """Run the model on all clouds, in batches."""
    step = max(1, _BATCH_POINTS // inferencer.settings['num_points'])
    rows = range(len(dataset))
    return np.concatenate([
        inferencer.scores(np.stack([
            np.hstack(list(dataset.inputs(i).values()))
            for i in rows[first:first + step]]))
        for first in rows[::step]])


@listing_once()
def score(model: str | Path, folder: str | Path, device: str | None = None,
          up: str | None = None, unit: str | None = None,
          bin_columns: int | None = None, skip_bad: bool = False,
          labels: str | Path | None = None, label_field: str | None = None,
          class_map: str | Path | None = None) -> dict:
    """Score a folder's ``test`` split or, without one, all of it.

    The arguments are the options of ``mmdas score``.

    Returns:
        dict: ``metrics``, ``per_class`` and ``confusion_matrix`` as in
        ``result.json``, for the likeliest class of every cloud; the numbers
        of ``clouds`` that were scored and of ``other_clouds``, whose class
        the model lacks; the percentages of each that ``predict`` would call
        ``unknown`` and ``other_unknown``; the ``calibration_error``; and, for
        a classifier, the accuracy's 95% ``interval``.
    """
    inferencer = CloudInferencer(model, device, up, unit, bin_columns)
    task, classes = inferencer.task, inferencer.classes
    open_set = inferencer.open_set
    domain = dict(name=os.path.abspath(os.path.expanduser(folder)))
    options: dict = dict(inferencer.settings, task=task.name)
    label_domains([domain] if labels else [], [] if labels else [domain],
                  labels, label_field, class_map, True, **options)
    load_checked([(domain, ('test', ))], skip_bad, **options)
    if task.tiled:
        return _score_scenes(inferencer, SceneDataset(
            domain, 'test', classes, skip_bad=True, **options))
    dataset = DomainDataset(domain, 'test', classes[:len(classes) - open_set],
                            open_set, skip_bad=True, **options)
    truth = dataset.labels
    scored = has_label(truth)
    if not scored.any():
        raise DataError(
            f"{folder} has no label among the model's classes, which are "
            f'{", ".join(classes)}. Put its files in folders of those names, '
            'or give --labels or --class-map.')
    outputs = _outputs(inferencer, dataset)
    known = outputs[..., :len(classes)]
    known = known / known.sum(-1, keepdims=True)
    unknown = outputs.argmax(-1).reshape(len(truth), -1)[:, 0] >= len(classes)
    other = ~scored & has_label(task.labels(dataset.domain))
    hits = (known.argmax(-1) == truth)[truth >= 0]
    return dict(
        task.score(truth, known.argmax(-1), classes, open_set),
        clouds=int(scored.sum()), other_clouds=int(other.sum()),
        unknown=100 * float(unknown[scored].mean()),
        other_unknown=100 * float(unknown[other].mean()) if other.any() else
        None,
        calibration_error=calibration_error(known.max(-1)[truth >= 0], hits),
        interval=None if task.labels_points else accuracy_interval(
            int(hits.sum()), len(hits)))


def describe_scores(result: dict) -> str:
    """Put what :func:`score` found into a few lines."""
    lines = [f'{x:6.1f}  {name}' for name, x in result['per_class'].items()]
    lines.append(f'On {result["clouds"]} cloud(s): ' + ', '.join(
        f'{name} {x:.1f}' for name, x in result['metrics'].items()))
    if result['interval']:
        lines.append('With 95% confidence the accuracy is from '
                     '{:.0f} to {:.0f}.'.format(*result['interval']))
    lines.append(f'Calibration error {result["calibration_error"]:.3f}. '
                 f'`predict` calls {result["unknown"]:.1f}% of them unknown.')
    if result['other_clouds']:
        lines.append(f'{result["other_clouds"]} cloud(s) of other classes are '
                     f'not scored; it calls {result["other_unknown"]:.1f}% of '
                     'those unknown.')
    return '\n'.join(lines)
