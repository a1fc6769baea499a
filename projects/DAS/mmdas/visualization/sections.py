"""The report's sections that are tables and pictures, not charts or clouds."""
import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from ..palette import class_colours
from ..tasks.scores import class_ious
from . import colours
from .examples import part_legend
from .gallery import Cloud, Gallery
from .scenes import TileViews

_MOST_IN_MATRIX, _MOST_MISTAKES = 20, 24


@dataclass
class Bars:
    """A percentage for each class, beside its earlier one if there is any."""
    name: str
    title: str
    text: str
    after: dict[str, float]
    before: dict[str, float] | None = None


@dataclass
class Confusions:
    """Counts by true class (row) and predicted class (column).

    Attributes:
        linked (bool): Whether a count leads to its clouds in the table.
    """
    classes: Sequence[str]
    counts: np.ndarray
    things: str
    linked: bool

    @property
    def small(self) -> bool:
        """Whether the whole matrix can be read."""
        return len(self.classes) <= _MOST_IN_MATRIX

    def mistakes(self) -> list[tuple[int, int]]:
        """List the commonest pairs of a true and another predicted class."""
        wrong = self.counts - np.diag(self.counts.diagonal())
        order = np.argsort(-wrong, None, 'stable')[:_MOST_MISTAKES]
        return [divmod(i, len(wrong)) for i in order.tolist() if wrong.flat[i]]


@dataclass
class Pictures:
    """Files seen from above: for each its name, and images by their titles."""
    rows: list[tuple[str, dict[str, str]]]
    legend: list[tuple[str, np.ndarray]]


def by_class(after: dict, before: dict | None, answers: np.ndarray,
             classes: Sequence[str], things: str) -> list[Bars | Confusions]:
    """Show two models' scores by class or, without labels, the answers."""
    if not after['metrics']:
        counts = np.bincount(answers.ravel(), minlength=len(classes))
        return [Bars(
            'predicted_classes', 'Predicted classes',
            f'The share of the target {things} given to each class. Compare '
            'it with what you know of your data: a class that takes nearly '
            'all, or none, is a sign that adaptation went wrong.',
            dict(zip(classes, 100 * counts / counts.sum(), strict=True)))]
    by_point = things == 'points'
    new, old = (x and (class_ious(np.array(x['confusion_matrix']), classes)
                       if by_point else x['per_class'])
                for x in (after, before))
    title, text = (
        ('IoU by class', 'The overlap of the points that are of a class and '
         'those predicted as it. Missed points and false ones both lower it.')
        if by_point else ('Accuracy by class', "The share of each class's "
                          'target clouds that the model names rightly.'))
    return [Bars('per_class', title, text, new or {}, old),
            Confusions(classes, np.array(after['confusion_matrix']), things,
                       not by_point)]


def _png(rgb: np.ndarray, empty: np.ndarray) -> str:
    pixels = np.dstack([rgb, ~empty])
    file = io.BytesIO()
    Image.fromarray((255 * pixels).round().astype(np.uint8)).quantize(64).save(
        file, 'PNG')
    return base64.b64encode(file.getvalue()).decode()


def _painted(values: np.ndarray, classes: int) -> dict[str, np.ndarray]:
    """Colour the rows of a ``TileViews``, in the order of reading."""
    truth, confidence, after, *before = np.nan_to_num(values, nan=-1)
    labels = ({'Labels': truth} if truth.max(initial=-1) >= 0 else {}) | (
        {'Before': before[0], 'After': after} if before else
        {'Predicted': after})
    palette = class_colours(classes)
    return {title: palette[x.astype(int)] for title, x in labels.items()} | {
        'Unsure': colours.doubt(confidence)}


def scene_sections(views: Sequence[TileViews],
                   classes: Sequence[str]) -> list[Pictures | Gallery]:
    """Show each file from above, and a few crops in 3D."""
    legend = [*part_legend(classes), ('unsure', colours.RED)]
    crops = [[Cloud(x.points, rgb, title, x.name)
              for title, rgb in _painted(x.values, len(classes)).items()]
             for x in views[:3] if len(x.points)]
    crops = [row for row in crops if len(row) == len(crops[0])]
    return [Pictures([
        (f'{x.name}, {x.metres:,.0f} m wide',
         {title: _png(rgb, np.isnan(x.top[1]))
          for title, rgb in _painted(x.top, len(classes)).items()})
        for x in views], legend), *([Gallery(
            'crops', 'Where the model is least sure, in 3D',
            'The most doubtful place in each of the first files.',
            sum(crops, []), legend, len(crops[0]), len(crops[0]), 6000)]
        if crops else [])]
