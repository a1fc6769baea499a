"""Choose the charts that a run has, for the page and for picture files."""
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from ..engine.prediction import Predictions
from . import charts, colours
from .feature_map import draw_feature_maps
from .render import Drawing
from .sections import Bars, Confusions, by_class


@dataclass
class Chart:
    """A figure and its explanation.

    Attributes:
        name (str): A stem for its file and its anchor in the page.
        title (str): Its heading.
        text (str): How to read it.
        drawing (Drawing): Draws it.
    """
    name: str
    title: str
    text: str
    drawing: Drawing


def class_charts(target: Predictions, classes: Sequence[str]) -> list[Chart]:
    """Draw what the report shows by class, for picture files."""
    bars, *rest = by_class(target.scored(), None, target.labels, classes,
                           target.task.things)
    assert isinstance(bars, Bars)
    return [
        Chart(bars.name, bars.title, bars.text, partial(
            charts.draw_bars, values=bars.after, label=f'{bars.title} (%)')),
        *(Chart('confusion_matrix', 'What is mistaken for what', '', partial(
            charts.draw_confusion, classes=classes, counts=x.counts))
          for x in rest if isinstance(x, Confusions))]


def feature_chart(panels: dict[str, dict[str, Predictions]],
                  classes: Sequence[str]) -> Chart:
    """Chart the features by t-SNE; see ``draw_feature_maps``."""
    domains = list(panels.values())[-1]
    text = ('Each mark is a cloud, and clouds that look alike to the model '
            'lie together.')
    if 'Source' in domains:
        text += (" Where adaptation works, the target's crosses lie among the "
                 "source's dots.")
    if not (domains['Target'].task.labels_points
            or len(classes) > colours.MAX_LEGEND):
        text += (' Colour is the true class or, for a cloud without one, the '
                 'predicted class.')
    return Chart('tsne', 'How the model sees the clouds (t-SNE)', text,
                 partial(draw_feature_maps, panels=panels, classes=classes))


def training_charts(result: dict, things: str) -> list[Chart]:
    """Chart the ``circles`` and ``curves`` of a run's result."""
    found = []
    circles = result['circles']
    if circles:
        found.append(Chart(
            'pseudo_labels', 'Pseudo-labels',
            'Self-training runs in rounds. In each, the model '
            f'labels the target {things} that '
            f'it is sure of ({sum(circles[0]["counts"]):,} in the first, '
            f'{sum(circles[-1]["counts"]):,} in the last) and trains on them. '
            'A class whose row is empty is not being adapted; one that swells '
            'may be swallowing another.',
            partial(charts.draw_circles, circles=circles,
                    classes=result['classes'])))
    if result['curves']:
        text = 'Losses should fall and level off.'
        if circles:
            text += (' The loss may jump when a round brings new '
                     'pseudo-labels, and a score on the source may fall as '
                     'the model turns to the target.')
        found.append(Chart(
            'curves', 'Training', text,
            partial(charts.draw_curves, curves=result['curves'],
                    circles=circles)))
    return found
