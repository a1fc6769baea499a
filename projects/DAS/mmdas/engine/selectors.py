"""Selectors: which predictions become pseudo-labels.

A selector is called with :class:`Evidence` and returns one label per row,
with −1 for "not chosen", or a pair of those and a weight for each. A row is a
cloud or, in segmentation, a point.
"""
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from mmdet3d.registry import TASK_UTILS
from torch import Tensor

from .. import ops


class Source(NamedTuple):
    """Functions that give the source's global features, (s, D), and its
    labels, (s,) or (s, N). The first predicts the whole source."""
    features: Callable[[], Tensor]
    labels: Callable[[], Tensor]


@dataclass
class Evidence:
    """What the model makes of a stream's clouds.

    Attributes:
        scores (Tensor): Class probabilities, shape (m, C).
        circle (int): The index of the circle within its stage.
        features (Tensor, optional): Global features (m, D), if rows are
            clouds.
        source (Source, optional): The labelled clouds, on demand.
        given (Tensor, optional): The labels that are known, (m,), with −1
            for the others: a user's answers, or the source's files'.
    """
    scores: Tensor
    circle: int = 0
    features: Tensor | None = None
    source: Source | None = None
    given: Tensor | None = None


def _quota(rows: Tensor, ratio: float) -> Tensor:
    """Take the first share of some rows, rounding up."""
    return rows[:math.ceil(len(rows) * ratio - 1e-9)]


@TASK_UTILS.register_module()
class ConfidenceSelector:
    """Choose rows whose top probability exceeds a rising threshold (DACS).

    Args:
        threshold (float): The threshold in the first circle.
        step (float): Its rise with each circle.
        min_ratio (float): Each class also takes this share, the surest, of
            the rows predicted as it. Without that, a class that no row is
            sure of gets no label, and training on the rest erases it.
    """

    def __init__(self, threshold: float = 0.8, step: float = 0.01,
                 min_ratio: float = 0.0) -> None:
        self.threshold, self.step, self.min_ratio = threshold, step, min_ratio

    def __call__(self, evidence: Evidence) -> Tensor:
        confidence, labels = evidence.scores.max(1)
        threshold = self.threshold + self.step * evidence.circle
        chosen = confidence > threshold
        if self.min_ratio:
            order = confidence.argsort(descending=True, stable=True)
            for label in labels.unique():
                rows = order[labels[order] == label]
                chosen[_quota(rows, self.min_ratio)] = True
        return torch.where(chosen, labels, -1)


def _by_entropy(scores: Tensor) -> Tensor:
    """Order rows by the Shannon entropy of their shares, lowest first."""
    shares = F.normalize(scores.double(), p=1, eps=1e-300)
    return torch.special.entr(shares).sum(1).argsort(stable=True)


@TASK_UTILS.register_module()
class EntropyQuotaSelector:
    """Choose by Shannon entropy, the last class being unknown (OS-DACS).

    Each known class takes the surest of the rows predicted as it; unknown
    takes the least sure of all rows. Quotas round up, and a row that lands
    in both sets is dropped.

    Args:
        known_ratio (float): The share that each known class takes.
        unknown_ratio (float): The share that unknown takes.
        floor (float): A probability that a known label must also exceed
            in the first circle.
        among_known (bool): Choose unknown by the entropy among the known
            classes alone. The entropy of all classes peaks on the border of
            each known class, so those shrink with every circle.
        step (float): The floor's rise with each circle.
    """

    def __init__(self, known_ratio: float = 0.1, unknown_ratio: float = 0.1,
                 floor: float = 0.0, among_known: bool = False,
                 step: float = 0.0) -> None:
        self.known_ratio, self.unknown_ratio = known_ratio, unknown_ratio
        self.floor, self.step, self.among_known = floor, step, among_known

    def __call__(self, evidence: Evidence) -> Tensor:
        confidence, predicted = evidence.scores.max(1)
        unknown = evidence.scores.size(1) - 1
        surest_first = _by_entropy(evidence.scores)
        labels = torch.full_like(predicted, -1)
        floor = self.floor + self.step * evidence.circle
        for label in range(unknown):
            rows = _quota(surest_first[predicted[surest_first] == label],
                          self.known_ratio)
            labels[rows[confidence[rows] > floor]] = label
        if self.among_known:
            surest_first = _by_entropy(evidence.scores[:, :-1])
        rows = _quota(surest_first.flip(0), self.unknown_ratio)
        labels[rows] = torch.where(labels[rows] < 0, unknown, -1)
        return labels


@TASK_UTILS.register_module()
class SoftEntropySelector:
    """Choose rows by MLSP's measure, ``H = log Σ exp(p) − Σ p²``.

    That is the entropy as its code computes it, with softmax applied twice.

    Args:
        confidence (float): The threshold is H of (confidence,
            1 − confidence, 0, …), which is 1.5492 for ten classes.
    """

    def __init__(self, confidence: float = 0.95) -> None:
        self.confidence = confidence

    @staticmethod
    def measure(scores: Tensor) -> Tensor:
        """Compute H over the last axis."""
        return scores.logsumexp(-1) - scores.square().sum(-1)

    def __call__(self, evidence: Evidence) -> Tensor:
        scores = evidence.scores
        edge = F.pad(torch.tensor([self.confidence, 1 - self.confidence]),
                     (0, scores.size(1) - 2))
        return torch.where(self.measure(scores) < self.measure(edge),
                           scores.argmax(1), -1)


@TASK_UTILS.register_module()
class VotingSelector:
    """Choose clouds whose k nearest source clouds, by cosine, agree (GLRV)."""

    def __init__(self, k: int = 10) -> None:
        self.k = k

    def __call__(self, evidence: Evidence) -> Tensor:
        assert evidence.source and evidence.features is not None
        votes = evidence.source.labels()[ops.most_similar(
            evidence.features, F.normalize(evidence.source.features()),
            self.k)]
        return torch.where((votes == votes[:, :1]).all(1), votes[:, 0], -1)


@TASK_UTILS.register_module()
class ShareSelector(ConfidenceSelector):
    """Choose points by confidence, after pulling the parts of each cloud
    towards the shares that they have in the source.

    Only parts that nearly every source cloud has are pulled.

    Args:
        limit (float): The largest factor on a probability, which keeps a part
            that a scan lacks from being made up; 1 pulls nothing.
        cloud_ratio (float): The share of the clouds, the surest, that get
            labels. Among the rest are those that the model misreads whole,
            as upside down for example, and their labels would keep it so.
        **kwargs: Arguments of :class:`ConfidenceSelector`.
    """

    def __init__(self, limit: float = 10.0, cloud_ratio: float = 1.0,
                 **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.limit, self.cloud_ratio = limit, cloud_ratio

    def __call__(self, evidence: Evidence) -> Tensor:
        assert evidence.source
        labels, parts = evidence.source.labels(), evidence.scores.size(1)
        shares = torch.stack([(labels == part).float().mean(1)
                              for part in range(parts)], dim=1)
        common = (shares > 0).float().mean(0) >= 0.95
        wanted = F.normalize(shares.mean(0), p=1, dim=0)
        scores = pulled = evidence.scores.view(-1, labels.size(1), parts)
        factors = torch.ones_like(scores[:, :1])
        for _ in range(20):
            change = wanted / pulled.mean(1, keepdim=True).clamp(min=1e-9)
            factors = (factors * change.where(common, 1)).clamp(
                1 / self.limit, self.limit)
            pulled = F.normalize(scores * factors, p=1, dim=-1)
        flat = super().__call__(replace(evidence, scores=pulled.flatten(0, 1)))
        chosen = flat.view(len(scores), -1)
        order = scores.amax(-1).mean(1).argsort(descending=True, stable=True)
        chosen[order[len(_quota(order, self.cloud_ratio)):]] = -1
        return chosen.flatten()
