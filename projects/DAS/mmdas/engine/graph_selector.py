"""Selectors under which similar clouds share their predictions."""
from typing import Any

import torch
import torch.nn.functional as F
from mmdet3d.registry import TASK_UTILS
from torch import Tensor

from .. import ops
from .selectors import ConfidenceSelector, Evidence


@TASK_UTILS.register_module()
class GraphSelector:
    """Label every cloud, after correcting and smoothing the predictions.

    Dividing by each class's mean probability gives the doubtful clouds to the
    classes that the model overlooks. That is right only if the classes seem
    uneven by the model's fault, so it fades where they differ by more than
    such faults explain. The graph then takes back what no group of similar
    clouds supports.

    Args:
        correction (float): The power of the mean that divides; 0 is none.
        bias (float): The standard deviation of the means' logarithms that
            the model's faults explain. Above it, the power falls with the
            square of their ratio.
        k (int): The most neighbours of a cloud, itself included. A small
            target gets a tenth of its mean class size.
        share (float): The neighbours' share in a cloud's answer; 0 is none.
        min_ratio (float): Each class keeps this share, the surest, of the
            clouds predicted as it, or the graph would erase rare classes.
    """

    def __init__(self, correction: float = 2.0, bias: float = 0.25,
                 k: int = 10, share: float = 0.9,
                 min_ratio: float = 0.5) -> None:
        self.correction, self.bias = correction, bias
        self.k, self.share = k, share
        self._surest = ConfidenceSelector(threshold=1.0, min_ratio=min_ratio)

    def _links(self, evidence: Evidence) -> Tensor:
        assert evidence.features is not None
        clouds, classes = evidence.scores.shape
        k = max(1, min(self.k, round(clouds / classes / 10)))
        return ops.similar_links(evidence.features, k)

    def _label(self, scores: Tensor, links: Tensor) -> Tensor:
        means = scores.mean(0).clamp(min=1e-6)
        spread = max(float(means.log().std(correction=0)), self.bias)
        power = self.correction * (self.bias / spread)**2
        corrected = F.normalize(scores / means**power, p=1)
        surest = self._surest(Evidence(corrected))
        smooth = ops.diffuse(corrected, links, self.share)
        return torch.where(surest < 0, smooth.argmax(1), surest)

    def __call__(self, evidence: Evidence) -> Tensor:
        return self._label(evidence.scores, self._links(evidence))


def otsu(values: Tensor) -> Tensor:
    """Split values (m,) into the two tightest groups (Otsu, 1979), and give
    the middle of the gap between them."""
    ordered = values.sort().values
    below = torch.arange(1, len(values) + 1)
    sums = (ordered - ordered.mean()).cumsum(0)
    between = sums.square() / (below * (len(values) - below)).clamp(min=1)
    last = int(between.argmax())
    return ordered[last:last + 2].mean()


def _standard(values: Tensor) -> Tensor:
    return (values - values.mean(0)) / values.std(0).clamp(min=1e-6)


@TASK_UTILS.register_module()
class NoveltySelector(GraphSelector):
    """:class:`GraphSelector` for an open set, the last class being unknown.

    A cloud is novel if little of the source's labels reaches it through the
    graph of both domains, and if the model wavers among the known classes.
    The threshold is halfway between Otsu's for all clouds and that for the
    cloud's class, so the share of unknown clouds need not be known.

    Args:
        margin (float): Clouds this near the threshold, in standard
            deviations, get no label.
        **kwargs: Arguments of :class:`GraphSelector`.
    """

    def __init__(self, margin: float = 0.25, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.margin = margin

    def _novelty(self, known: Tensor, links: Tensor,
                 evidence: Evidence) -> Tensor:
        assert evidence.source and evidence.features is not None
        seeds = torch.cat([torch.zeros_like(known),
                           F.one_hot(evidence.source.labels(), known.size(1))])
        both = ops.similar_links(
            torch.cat([evidence.features, evidence.source.features()]), self.k)
        reach = ops.diffuse(seeds, both, self.share)[:len(known)].amax(1)
        # The offsets keep the logarithms of values near 0 from ruling.
        signs = torch.stack([
            -(reach / reach.mean().clamp(min=1e-12) + 0.1).log(),
            (torch.special.entr(known).sum(1) + 0.01).log()
        ], dim=1)
        smooth = ops.diffuse(signs, links, self.share)
        return _standard(_standard(smooth).sum(1))

    def __call__(self, evidence: Evidence) -> Tensor:
        known = F.normalize(evidence.scores[:, :-1], p=1, eps=1e-37)
        links = self._links(evidence)
        labels = self._label(known, links)
        novelty = self._novelty(known, links, evidence)
        excess = novelty - otsu(novelty) / 2
        for label in labels.unique():
            excess[labels == label] -= otsu(novelty[labels == label]) / 2
        labels[excess > 0] = known.size(1)
        return torch.where(excess.abs() < self.margin, -1, labels)
