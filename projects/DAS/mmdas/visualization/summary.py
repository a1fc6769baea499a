"""The figures and facts at the top of the page."""
from pathlib import Path
from typing import NamedTuple

# In the order of the page: each metric's name and meaning.
_METRICS = {
    'miou': ('Mean IoU', 'The overlap of labelled and predicted points, '
             'averaged over the classes'),
    'accuracy/top1': ('Accuracy', 'Target {things} named rightly'),
    'os_star': ('Known classes', 'Their mean accuracy (OS*)'),
    'unk': ('Unknown classes', 'Their clouds that were called unknown (UNK)'),
    'hos': ('Both together', 'The harmonic mean of those two (HOS)'),
    'accuracy/mean_class': ('Mean class accuracy',
                            'Every class counts the same, however rare'),
}


class Tile(NamedTuple):
    """A headline figure in percent, with any value before self-training."""
    name: str
    meaning: str
    value: float
    before: float | None = None


def tiles(result: dict, things: str) -> list[Tile]:
    """List a run's scores, and then what can be said without labels."""
    metrics, earlier = result['metrics'], result['metrics_before'] or {}
    if earlier.get('unk') == 0:  # That model had no unknown class to give.
        earlier = {}
    found = [
        Tile(name, meaning.format(things=things), metrics[key],
             earlier.get(key))
        for key, (name, meaning) in _METRICS.items() if key in metrics
    ]
    if checked := result.get('checked'):
        found.append(Tile(
            'Accuracy on your answers', 'On {count} drawn at random; with 95% '
            'confidence from {interval[0]:.0f} to {interval[1]:.0f}%'.format(
                **checked), checked['accuracy']))
    if result.get('estimated_accuracy') is not None:
        found.append(Tile('Estimated accuracy',
                          'A rough guide, made without labels',
                          result['estimated_accuracy']))
    found.append(Tile(
        'Confidence', 'The mean, calibrated without labels',
        result['confidence']))
    return found


def heading(result: dict) -> str:
    """Name the run by its domains' last path components."""
    source, target = (
        ' + '.join(Path(name).name for name in (names or '').split(' + '))
        for names in map(result['domains'].get, ('source', 'target')))
    return (f'{source} → {target or "any sensor"}' if source else
            f'Adapted to {target}')


def facts(result: dict) -> dict[str, str]:
    """List what is needed to tell one run from another."""
    clouds, seconds = result['clouds'], result['wall_time']
    unit = 'blocks' if result.get('task') == 'scenes' else 'clouds'
    found = {
        role.capitalize(): f'{name} ({clouds[role]:,} training {unit})'
        for role, name in result['domains'].items() if name
    }
    return found | {
        'Scored or predicted': f'{clouds["predicted"]:,} target clouds',
        'Classes': ', '.join(result['classes']),
        'Method': f'{result["method"]}, {result["preset"]} preset, '
                  f'{result["epochs"]} epochs, seed {result["seed"]}',
        'Device': f'{result["device"]}; {result["processes"]} process(es)' +
                  (f'; {seconds / 60:.1f} minutes' if seconds else ''),
        'Versions': ', '.join(map(' '.join, result['versions'].items())),
    }
