"""The figures and facts at the top of the page."""
from pathlib import Path
from typing import NamedTuple

from ..engine.prediction import Predictions

# In the order of the page: each metric's name and meaning.
_METRICS = {
    'hos': ('HOS', 'Harmonic mean of the known and the unknown score'),
    'os_star': ('Known classes (OS*)', 'Mean accuracy of the known classes'),
    'unk': ('Unknown (UNK)', 'Clouds of other classes that were rejected'),
    'miou': ('Mean IoU', 'Overlap of true and predicted parts, per shape'),
    'accuracy/top1': ('Accuracy', 'Target {things} named rightly'),
    'accuracy/mean_class': ('Mean class accuracy',
                            'Every class counts the same, however rare'),
}


class Tile(NamedTuple):
    """A headline figure in percent, with any value before self-training."""
    name: str
    meaning: str
    value: float
    before: float | None = None


def tiles(result: dict, after: Predictions) -> list[Tile]:
    """List a run's scores, and then what can be said without labels."""
    metrics, earlier = result['metrics'], result['metrics_before'] or {}
    found = [
        Tile(name, meaning.format(things=after.task.things), metrics[key],
             earlier.get(key))
        for key, (name, meaning) in _METRICS.items() if key in metrics
    ]
    if result.get('estimated_accuracy') is not None:
        found.append(Tile('Estimated accuracy',
                          'A rough guide, made without labels',
                          result['estimated_accuracy']))
    found.append(Tile(
        'Confidence', 'The mean, calibrated without labels',
        100 * float(after.confidence.mean())))
    return found


def heading(result: dict) -> str:
    """Name the run by its domains' last path components."""
    source, target = (name and Path(name).name for name in (
        result['domains']['source'], result['domains']['target']))
    return f'{source} → {target}' if source else f'Adapted to {target}'


def facts(result: dict) -> dict[str, str]:
    """List what is needed to tell one run from another."""
    clouds, seconds = result['clouds'], result['wall_time']
    found = {
        role.capitalize(): f'{name} ({clouds[role]:,} training clouds)'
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
