"""Map the clouds' features to the plane with t-SNE, and draw them."""
import inspect
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from sklearn.manifold import TSNE

from ..datasets.sampling import fixed_sample
from ..engine.prediction import Predictions
from ..palette import class_colours
from . import colours
from .predicted import MAP_CLOUDS, best_labels
from .text import short

_MARKERS: dict[str, dict] = dict(
    Source=dict(marker='o', alpha=0.35, linewidths=0, s=42),
    Target=dict(marker='x', linewidths=1.2, s=18))


def embed(features: np.ndarray) -> np.ndarray:
    """Place features (n, D) in the plane, shape (n, 2), for any n."""
    features = np.nan_to_num(features).astype(np.float64)
    features -= features.mean(0)
    left, lengths, _ = np.linalg.svd(features, full_matrices=False)
    principal = np.pad(left * lengths, ((0, 0), (0, 2)))[:, :30]
    if len(features) < 8 or lengths[0] < 1e-9:
        return principal[:, :2]
    # scikit-learn 1.5 renamed the argument.
    renamed = 'max_iter' in inspect.signature(TSNE).parameters
    return TSNE(
        perplexity=min(30, (len(features) - 1) / 3), learning_rate='auto',
        init=1e-4 * principal[:, :2] / principal[:, 0].std(), angle=0.7,
        random_state=0, **{'max_iter' if renamed else 'n_iter': 400}
    ).fit_transform(principal)


def draw_feature_maps(figure: Figure,
                      panels: dict[str, dict[str, Predictions]],
                      classes: Sequence[str]) -> None:
    """Draw one map for each model, with a marker for each domain.

    Args:
        figure (Figure): An empty figure.
        panels (dict): By title, the predictions for the ``'Target'`` and,
            if there is one, the ``'Source'``.
        classes (Sequence[str]): The class names. Where they are parts or
            too many, colour tells the domains apart instead.
    """
    figure.set_size_inches(5.6 * len(panels), 5)
    figure.subplots_adjust(wspace=0.06)
    grid = figure.subplots(1, len(panels), squeeze=False)[0]
    palette = class_colours(len(classes))
    plain = dict(Source=colours.BLUE, Target=colours.ORANGE)
    for axes, (title, domains) in zip(grid, panels.items(), strict=True):
        by_class = not (domains['Target'].task.labels_points
                        or len(classes) > colours.MAX_LEGEND)
        rows = {name: fixed_sample(len(domain), MAP_CLOUDS)
                for name, domain in domains.items()}
        places = embed(
            np.concatenate([d.features[rows[k]] for k, d in domains.items()]))
        for name, clouds in domains.items():
            own, places = np.split(places, [len(rows[name])])
            tints = (palette[best_labels(clouds)[rows[name]]]
                     if by_class else plain[name][None])
            # One call per colour keeps the SVG small.
            tints = np.broadcast_to(tints, (len(own), 3))
            for tint in np.unique(tints, axis=0):
                axes.scatter(*own[(tints == tint).all(1)].T, color=tint,
                             **_MARKERS[name])
        axes.set(title=title, xticks=[], yticks=[])
        axes.spines[:].set_visible(True)
    entries = [(name, _MARKERS[name]['marker'],
                colours.INK if by_class else plain[name]) for name in domains]
    if by_class:
        entries += [(short(c), 's', palette[i]) for i, c in enumerate(classes)]
    grid[-1].legend(
        [Line2D([], [], marker=m, color=c, ls='') for _, m, c in entries],
        [name for name, _, _ in entries], loc='upper left',
        bbox_to_anchor=(1, 1))
