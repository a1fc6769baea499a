"""Fit a finished model's gauge, without the target's labels."""
import numpy as np
import torch
from scipy.optimize import brentq
from torch import Tensor

from ..models.gauge import held_out_novelty, memorise, novelty
from ..tasks import Task
from .evidence import Evidence, Sample

_TEMPERATURES = (0.5, 100)
# The shares of the target that must be familiar: beside the rest of it, and
# from the source alone, which matters if it shows a few things many times.
_KEPT, _KEPT_BY_SOURCE = 0.95, 0.9
_LEAST_LIMIT, _LEAST_DEVIATION = 0.15, 0.04
_FEWEST_CLOUDS, _FEWEST_PER_CLASS = 24, 5


def temperature(logits: Tensor, accuracy: float) -> float:
    """Find what to divide logits by, for their mean confidence to be an
    accuracy from 0 to 1."""

    def excess(log: float) -> float:
        return float((logits / np.exp(log)).softmax(-1).amax(-1).mean()
                     ) - accuracy

    low, high = np.log(_TEMPERATURES)
    return float(np.exp(low if excess(low) <= 0 else high if excess(high) >= 0
                        else brentq(excess, low, high, xtol=1e-3)))


def _familiar(task: Task, target: Sample, source: Sample | None) -> dict:
    """Remember what training saw, and how unlike it a cloud may be."""
    samples = [target, source] if source else [target]
    points = torch.cat([sample.points for sample in samples])
    features = torch.cat([sample.features for sample in samples])
    groups = torch.from_numpy(np.concatenate([
        task.strata((s.answers if s.labels is None else s.labels).numpy())
        for s in samples]))
    counts = np.bincount(target.answers.flatten(),
                         minlength=target.logits.size(-1))
    # Without a source, a class that the target lacks would become unknown.
    if len(points) < _FEWEST_CLOUDS or not (
            source or counts.min() >= _FEWEST_PER_CLASS):
        return {}
    own, theirs = slice(len(target)), slice(len(target), None)
    usual = held_out_novelty(points, features, groups)[own]
    error = np.sqrt(_KEPT * (1 - _KEPT) / len(target))
    limits = [_LEAST_LIMIT, float(usual.quantile(min(1, _KEPT + error)))]
    if source and len(source) >= _FEWEST_CLOUDS:
        alone = memorise(points[theirs], features[theirs], groups[theirs])
        limits.append(float(novelty(alone, points[own], features[own]
                                    ).quantile(_KEPT_BY_SOURCE)))
    middle = float(usual.median())
    return dict(
        memories=memorise(points, features, groups), limit=max(limits),
        usual=[middle, max(_LEAST_DEVIATION, (max(limits) - middle) / 3)])


def fit_gauge(task: Task, evidence: Evidence, accuracy: float) -> dict:
    """Give the ``gauge`` of ``Gauged``, for an estimate from 0 to 1."""
    return dict(_familiar(task, evidence.target, evidence.source),
                temperature=temperature(evidence.target.logits, accuracy))
