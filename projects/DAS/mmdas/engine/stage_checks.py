"""Refuse, before any training, a stage that would not do what it says."""
from typing import Any

from mmdet3d.registry import TASK_UTILS

from ..errors import MMDASError
from .stages import Stage


def choose_streams(stage: Stage, model: Any) -> set[str]:
    """Set a model's objectives to a stage's, and name the streams of those."""
    if hasattr(model, 'set_objectives'):
        return model.set_objectives(stage.objectives, stage.sampling)
    return {'pseudo' if stage.selector else 'source'}


def _check_streams(stage: Stage, streams: set[str], model: Any,
                   dataset: Any) -> None:
    declared, key = dataset.streams, f'stages.{stage.name}'
    if unknown := sorted(streams - set(declared)):
        raise MMDASError(f'The streams are {list(declared)}, not {unknown}. '
                         'Declare others under `streams`.')
    for stream in streams:
        if not dataset.size(declared[stream].domain):
            raise MMDASError(
                f'Stage {stage.name} trains on the stream {stream}, and the '
                f'dataset has no {declared[stream].domain}. Give one.')
        dataset.stream_labels(stream)
    if stage.statistics not in (None, *streams):
        raise MMDASError(f'{key}.statistics={stage.statistics!r} must be one '
                         f"of the stage's streams, {sorted(streams)}.")
    for name in getattr(model, 'weights', ()):
        objective = model.objectives[name]
        for stream in objective.streams:
            if objective.needs_labels and not declared[stream].labels:
                raise MMDASError(f'The objective {name} needs labels, and the '
                                 f'stream {stream} has none. Give another.')


def _check_selectors(stage: Stage, guessed: set[str], selects: bool) -> None:
    key = f'stages.{stage.name}.selector'
    for stream in guessed:
        if not selects or not (selector := stage.selector_of(stream)):
            raise MMDASError(
                f'Stage {stage.name} trains on the stream {stream}, which '
                f'needs {key} and SelfPacedPseudoLabelHook.')
        TASK_UTILS.build(selector)
    if stage.selector and not ({'type'} & set(stage.selector) and guessed
                               or guessed >= set(stage.selector)):
        raise MMDASError(
            f'{key} has no stream to label. Weight an objective of the '
            'stream pseudo, or set the selector to None.')


def check_stage(stage: Stage, model: Any, dataset: Any, selects: bool) -> None:
    """Check a stage against the model and the data.

    Args:
        stage (Stage): The stage.
        model (nn.Module): The model, whose objectives this changes.
        dataset (Dataset): The training dataset.
        selects (bool): Whether the hook runs selectors.
    """
    if not (streams := choose_streams(stage, model)):
        raise MMDASError(f'Stage {stage.name} trains nothing. Give one of its '
                         '`objectives` a weight.')
    _check_streams(stage, streams, model, dataset)
    _check_selectors(stage, {s for s in streams if
                             dataset.streams[s].labels == 'selector'}, selects)
    if stage.sampling and not getattr(model, 'sampling', False):
        raise MMDASError(f'stages.{stage.name}.sampling needs a model of ours '
                         'with a `neck`. Add one, or set it to False.')
    names = [name for name, _ in model.named_parameters()
             if stage.adapters or '.adapters.' not in name]
    for part in [''] if stage.trainable is None else stage.trainable or [' ']:
        if not any(part in name for name in names):
            raise MMDASError(
                f'Stage {stage.name} has trainable={stage.trainable}, and a '
                f'model on the backbone {type(model.backbone).__name__} has '
                f'no parameter in use with {part!r} in its name. Choose '
                'another backbone or method.')
