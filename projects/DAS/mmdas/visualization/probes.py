"""Galleries that look inside a model: its neck and its own objectives."""
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from mmengine.dataset import pseudo_collate
from torch import Tensor, nn

from ..engine.prediction import Predictions
from ..models import TaskModel, View
from . import colours
from .gallery import Cloud, Gallery
from .predicted import caption, example_rows


@contextmanager
def _probing(model: TaskModel, backbone: nn.Module) -> Iterator[None]:
    """Lend a model another backbone, in eval mode and with a fixed seed."""
    own, training = model.backbone, model.training
    device = model.data_preprocessor.device
    gpus = [device] if device.type == 'cuda' else []
    model.backbone = backbone
    model.eval()
    try:
        with torch.no_grad(), torch.random.fork_rng(gpus):
            torch.default_generator.manual_seed(0)
            if gpus:
                torch.cuda.manual_seed(0)
            yield
    finally:
        model.backbone = own
        model.train(training)


def _batch(model: TaskModel, clouds: Predictions, rows: np.ndarray) -> View:
    return model.data_preprocessor.view(pseudo_collate(
        [clouds.dataset.inputs(i) for i in clouds.indices[rows]]))


def has_choice(model: TaskModel) -> bool:
    """Tell whether a model has a neck whose choice of points means anything.

    A model adapted without its source has lost the neck's weights.
    """
    neck = model.neck
    if not neck or not neck.num_stages:
        return False
    return neck.mode != 'score' or any(
        getattr(module, 'num_batches_tracked', 0) for module in neck.modules())


def kept_mask(model: TaskModel, backbone: nn.Module,
              clouds: View) -> np.ndarray:
    """Find the points that outlast all of the neck's stages.

    Args:
        model (TaskModel): A model with a neck.
        backbone (nn.Module): The backbone that the neck was trained with.
        clouds (View): B clouds of N points.

    Returns:
        np.ndarray: True for a kept point, shape (B, N).
    """
    neck: Any = model.neck
    mask = torch.zeros_like(clouds.points[..., 0], dtype=torch.bool)
    kept = torch.arange(mask.size(1), device=mask.device).expand_as(mask)
    with _probing(model, backbone):
        for _ in range(neck.num_stages):
            feats = model.extract_feat(clouds.keep(kept))
            kept = kept.gather(1, neck.select(feats)['kept_indices'])
    return mask.scatter(1, kept, True).cpu().numpy()


def kept_points(model: TaskModel, backbone: nn.Module,
                domains: dict[str, Predictions],
                classes: Sequence[str]) -> Gallery:
    """Show the neck's choice on a few clouds of each domain, by name."""
    neck: Any = model.neck
    cells = []
    for name, clouds in domains.items():
        rows = example_rows(clouds, 12 // len(domains))
        masks = kept_mask(model, backbone, _batch(model, clouds, rows))
        cells += [
            Cloud(clouds.points(row), colours.highlighted(~mask),
                  caption(clouds, row, name, classes), clouds.name(row))
            for row, mask in zip(rows, masks, strict=True)
        ]
    how = dict(
        score='those that agree least with the shape as a whole. They are '
        'meant to be what one domain has and the other lacks, such as noise, '
        'clutter or thin parts.',
        farthest='keeping the others evenly spread.',
        random='chosen at random.')[neck.mode]
    return Gallery(
        'kept_points', 'Kept and dropped points',
        f'Training also sees each cloud without {1 - masks.mean():.0%} of its '
        f'points, {how} Prediction always uses every point.', cells,
        [('kept', colours.BLUE), ('dropped', colours.ORANGE)])


def _paint(values: list[np.ndarray]) -> tuple[list[np.ndarray], list]:
    """Turn masks, numbers and RGB into RGB; the numbers share one scale."""
    numbers = [v.ravel() for v in values if v.ndim == 2 and v.dtype != bool]
    pooled = np.concatenate(numbers or [np.zeros(1)])
    low, high = np.nanmin(pooled), np.nanmax(pooled)
    legend = [
        (f'{value:.3g}', colour) for value, colour in zip(
            np.linspace(low, high, len(colours.SCALE)), colours.SCALE,
            strict=True) if numbers
    ]
    return [
        v.clip(0, 1) if v.ndim == 3 else colours.highlighted(v)
        if v.dtype == bool else colours.sequential(v, low, high)
        for v in values
    ], legend


def _array(x: Tensor) -> np.ndarray:
    return (x if x.dtype == torch.bool else x.float()).cpu().numpy()


def illustration(model: TaskModel, backbone: nn.Module, name: str,
                 target: Predictions) -> Gallery:
    """Show what an objective's ``illustrate`` makes of a few target clouds.

    Args:
        model (TaskModel): The model.
        backbone (nn.Module): The backbone that the objective trained.
        name (str): The objective's key in ``model.objectives``.
        target (Predictions): The clouds to choose from.
    """
    objective: Any = model.objectives[name]
    rows = example_rows(target, 4)
    with _probing(model, backbone):
        views = objective.illustrate(model, _batch(model, target, rows).inputs)
    painted, legend = _paint([_array(c) for _, c in views.values()])
    cells = [
        Cloud(_array(points[i]), rgb[i], title, target.name(row))
        for i, row in enumerate(rows)
        for (title, (points, _)), rgb in zip(
            views.items(), painted, strict=True)
    ]
    return Gallery(
        f'objective_{name}', objective.title,
        'An exercise that needs no labels, through which the model learns the '
        "target's shapes. Orange marks the points that it is asked about. The "
        'closer the prediction is to the truth, the more it has learnt.',
        cells, legend,
        columns=len(views) * max(1, 6 // len(views)), views=len(views))
