"""Draw the charts of scores and of training."""
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..palette import class_colours
from . import colours
from .predicted import spread
from .text import short

_MAX_NUMBERED = 25  # The most rows or columns whose cells have room for text.


def _row_height(rows: int) -> float:
    return float(np.clip(4 / rows, 0.13, 0.45))


def _name_rows(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), [short(name) for name in names],
                    size=9 if len(names) <= _MAX_NUMBERED else 7)
    axes.tick_params(length=0)


def _heat_map(figure: Figure, counts: np.ndarray, shares: np.ndarray,
              rows: Sequence[str], width: float) -> Axes:
    figure.set_size_inches(width, len(rows) * _row_height(len(rows)))
    axes = figure.add_axes((0, 0, 1, 1), frame_on=False)
    axes.imshow(shares, 'Blues', vmin=0, vmax=1.15, aspect='auto',
                interpolation='none')
    _name_rows(axes, rows)
    if max(counts.shape) <= _MAX_NUMBERED:
        for (row, column), count in np.ndenumerate(counts):
            if count:
                axes.text(
                    column, row,
                    str(count) if count < 10_000 else f'{count / 1000:.0f}k',
                    ha='center', va='center', size=8 if len(rows) < 13 else 6,
                    color='white' if shares[row, column] > 0.6 else '#1f2937')
    return axes


def draw_confusion(figure: Figure, counts: np.ndarray,
                   classes: Sequence[str]) -> None:
    """Draw counts, true class by predicted class, shaded within each row."""
    shares = counts / counts.sum(1, keepdims=True).clip(1)
    width = max(len(classes) * _row_height(len(classes)), 3.6)
    axes = _heat_map(figure, counts, shares, classes, width)
    axes.set_xticks(range(len(classes)), [short(name) for name in classes],
                    size=9 if len(classes) <= _MAX_NUMBERED else 7,
                    rotation=45, ha='right', rotation_mode='anchor')
    axes.set(xlabel='Predicted class', ylabel='True class')


def draw_circles(figure: Figure, circles: Sequence[dict],
                 classes: Sequence[str]) -> None:
    """Draw the number of pseudo-labels, class by circle."""
    counts = np.array([circle['counts'] for circle in circles]).T
    axes = _heat_map(figure, counts, counts / max(counts.max(), 1), classes,
                     min(0.9 * len(circles), 9))
    ticks = spread(len(circles), _MAX_NUMBERED)
    axes.set_xticks(ticks, [str(tick + 1) for tick in ticks])
    axes.set_xlabel('Round')


def draw_bars(figure: Figure, values: dict[str, float], label: str) -> None:
    """Draw a percentage for each class."""
    figure.set_size_inches(3.8, len(values) * _row_height(len(values)))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, 108), xlabel=label,
                           ylim=(len(values) - 0.5, -0.5))
    bars = axes.barh(range(len(values)), [*values.values()],
                     color=colours.BLUE)
    if len(values) <= _MAX_NUMBERED:
        axes.bar_label(bars, fmt='%.0f', padding=3, size=8)
    _name_rows(axes, list(values))
    axes.grid(axis='x')


_CURVE_NAMES = {
    'loss': 'total',
    'loss_source': 'source labels',
    'loss_pseudo': 'pseudo-labels',
    'loss_g2l': 'global-to-local contrast',
    'loss_mixed': 'mixed crops',
    'loss_answers': 'your answers',
    'loss_rec': 'reconstruction',
    'val/accuracy/top1': 'accuracy',
    'val/accuracy/mean_class': 'mean over classes',
    'val/miou': 'mean IoU',
}


def draw_curves(figure: Figure, curves: dict[str, list],
                circles: Sequence[dict]) -> None:
    """Draw losses and validation scores, shading the pseudo-label epochs."""
    panels: dict[str, dict] = {}
    for name, curve in curves.items():
        title = ('Score on held-out source clouds (%)'
                 if name.startswith('val/') else 'Training loss')
        panels.setdefault(title, {})[name] = np.array(curve)
    last = max(curve[-1][0] for curve in curves.values())
    figure.set_size_inches(6.4 * len(panels), 3.2)
    grid = figure.subplots(1, len(panels), squeeze=False)[0]
    for axes, (title, lines) in zip(grid, panels.items(), strict=True):
        palette = class_colours(len(lines))[:-1]
        for (name, line), colour in zip(lines.items(), palette, strict=True):
            axes.plot(*line.T, color=colour, linewidth=1.5,
                      marker='.' if len(line) < 30 else None,
                      label=_CURVE_NAMES.get(name, name.removeprefix('loss_')
                                             .removeprefix('val/')))
        if circles:
            axes.axvspan(circles[0]['epoch'] + 0.5, last + 0.5, zorder=0,
                         color='#f1f4f8', label='self-training')
        axes.set(title=title, xlabel='Epoch', xlim=(0.5, last + 0.5))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.grid(axis='y')
        axes.legend(ncol=3, loc='upper left', bbox_to_anchor=(-0.02, -0.18),
                    fontsize=8)
