"""Say in plain sentences how a run went."""
import numpy as np

from ..engine.prediction import Predictions
from .estimate import Estimate

_GOOD, _FAIR = 85, 70
_LABEL = 'label a few dozen target clouds and score them with `mmdas score`'
# By the estimate's lowest sign: what is amiss, and what to do about it.
_ADVICE = dict(
    source='The model is often wrong on the source itself: try more --epochs '
    "or --points, and check the source's labels.",
    confidence='The target is less clear to the model than the source is: '
    'add source clouds that are more like it.',
    forest='A simple second model often disagrees, so the domains may still '
    'differ: check the up axes and units, and look at the clouds in the '
    'report.',
    unadapted='Self-training overturned answers that the model had been sure '
    'of: compare with --method source-only.',
    consistency='Similar target clouds get different answers: try more '
    '--points, or merge classes that look alike with --class-map.')


def _gain(after: Predictions, before: Predictions) -> str:
    """Compare two models cloud by cloud, allowing for chance."""
    things = after.task.things
    known = (after.truth >= 0).reshape(len(after), -1)
    scored = known.any(1)
    changed = float((after.labels != before.labels).mean())
    if scored.sum() < 2:
        return (f'Self-training changed the answers for {changed:.0%} of the '
                f'{things}; only labels can show whether that helped.')
    change = ((after.labels == after.truth).astype(float) -
              (before.labels == after.truth)).reshape(known.shape)
    gains = 100 * change.sum(1)[scored] / known.sum(1)[scored]
    gain, margin = gains.mean(), 2 * gains.std(ddof=1) / np.sqrt(len(gains))
    effect = ('made no clear difference' if abs(gain) <= margin else
              'helped' if gain > 0 else 'did harm')
    return (f'Self-training {effect}: {gain:+.1f} ± {margin:.1f} points of '
            'accuracy against the model before it.')


def _adaptation(result: dict, after: Predictions,
                before: Predictions | None) -> str:
    record = result.get('self_training') or {}
    if record.get('kept') is False:
        return f'The unadapted model was kept: {record["reason"]}.'
    if before is None or not result['circles']:
        return 'This method has no self-training, so no gain is measured.'
    return _gain(after, before)


def _trust(result: dict, estimate: Estimate) -> list[str]:
    measured = result['metrics'].get('accuracy/top1')
    guessed = result['estimated_accuracy']
    if guessed is None:
        said = [f'No estimate without labels is given: {estimate.withheld}.']
    else:
        said = [f'The estimate without labels is {guessed:.0f}% accuracy.']
    if measured is not None:
        said.append(f"The target's labels measure {measured:.0f}%, which is "
                    'the figure to go by.')
    accuracy = guessed if measured is None else measured
    if accuracy is None and not estimate.alarming:
        said.append(f'Before you trust the model, {_LABEL}.')
    elif (accuracy or 0) < _FAIR:
        said.append('Do not rely on this model.')
    elif accuracy < _GOOD:
        said.append('Check the answers of low confidence by eye.')
    elif measured is None:
        said.append(f'The model looks usable; to be sure, {_LABEL}.')
    else:
        said.append('The model is usable on clouds like these.')
    if max(100 * estimate.signs[estimate.weakest], accuracy or 0) < _GOOD:
        said.append(_ADVICE[estimate.weakest])
    return said


def _unknowns(result: dict) -> list[str]:
    """Say so if DAS+ took an open set for a closed one."""
    if (result['method'] != 'os-das-plus' or not result['circles']
            or result['circles'][-1]['counts'][-1]):
        return []
    return ['The target seemed to have no unknown class, though one in seven '
            'of its clouds could be of one unnoticed. If you know that it '
            'has, add --cfg-options stages.phase2.selector.neglect=1.']


def verdict(result: dict, estimate: Estimate, after: Predictions,
            before: Predictions | None) -> str:
    """Say whether adaptation helped, how far to trust the model, and what to
    try next.

    Args:
        result (dict): The rest of ``result.json``.
        estimate (Estimate): What is known without labels.
        after (Predictions): The final model's output for the target.
        before (Predictions, optional): That before self-training.
    """
    return ' '.join([_adaptation(result, after, before), *_unknowns(result),
                     *_trust(result, estimate)])
