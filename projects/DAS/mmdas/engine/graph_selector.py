"""Selectors under which similar clouds share their predictions."""
from typing import Any

import torch
import torch.nn.functional as F
from mmdet3d.registry import TASK_UTILS
from torch import Tensor

from .. import ops
from .selectors import ConfidenceSelector, Evidence


def one_hot(labels: Tensor, classes: int) -> Tensor:
    """Give (m, C), with a row of zeros for −1."""
    return F.one_hot(labels + 1, classes + 1)[:, 1:].float()


def pinned(guesses: Tensor, given: Tensor, links: Tensor,
           reach: float) -> Tensor:
    """Label each cloud by its guess (m, C) and by the known labels near it.

    What the guesses get wrong at the known clouds spreads over the graph
    (after Huang et al., 2021), so one answer renames a whole group.

    Args:
        guesses (Tensor): Probabilities.
        given (Tensor): Shape (m,), with −1 where nothing is known.
        links (Tensor): From ``similar_links``.
        reach (float): A guess counts as much as this share of the known
            labels that reach a cloud on average.
    """
    known = (given >= 0).float()[:, None]
    errors = (one_hot(given, guesses.size(1)) - guesses) * known
    spread = ops.diffuse(torch.cat([errors, known], 1), links, 0.97)
    mended = guesses + spread[:, :-1] / (spread[:, -1:] +
                                         reach * spread[:, -1].mean())
    return torch.where(given < 0, mended.argmax(1), given)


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
        reach (float): See :func:`pinned`.
    """

    def __init__(self, correction: float = 2.0, bias: float = 0.25,
                 k: int = 10, share: float = 0.9,
                 min_ratio: float = 0.5, reach: float = 0.15) -> None:
        self.correction, self.bias = correction, bias
        self.k, self.share, self.reach = k, share, reach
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

    def _guess(self, evidence: Evidence, links: Tensor) -> Tensor:
        return self._label(evidence.scores, links)

    def __call__(self, evidence: Evidence) -> Tensor:
        links, given = self._links(evidence), evidence.given
        labels = self._guess(evidence, links)
        if given is None or (given < 0).all():
            return labels
        classes = evidence.scores.size(1)
        guesses = torch.where(labels[:, None] < 0, evidence.scores,
                              one_hot(labels, classes))
        # A guess that its neighbours do not share gives way sooner.
        guesses = guesses.lerp(ops.diffuse(guesses, links, self.share), 0.5)
        return pinned(guesses, given, links, self.reach)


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
    cloud's class, so the share of unknown clouds need not be known. Otsu's
    rule splits any set, so it is used only if the source neglects a good part
    of the target; otherwise no cloud is unknown.

    Args:
        margin (float): Clouds this near the threshold, in standard
            deviations, get no label.
        neglect (float): Each source cloud picks its nearest target clouds. A
            quarter of these must be picked less than this share as often as
            the favourites of their class, or a twentieth ten times less
            again. 1 always finds unknown clouds.
        **kwargs: Arguments of :class:`GraphSelector`.
    """

    def __init__(self, margin: float = 0.25, neglect: float = 0.4,
                 **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.margin, self.neglect = margin, neglect

    def _attention(self, features: Tensor, links: Tensor, labels: Tensor,
                   source: Tensor, classes: Tensor) -> Tensor:
        """Tell how often the source picks each cloud, from 0 to 1."""
        unit = ops.half_whitened(torch.cat([features, source]))
        count = len(features)
        picks = ops.most_similar(unit[count:], unit[:count],
                                 round(self.k * max(1, count / len(source))))
        weights = (1 / classes.bincount()[classes])[:, None].expand_as(picks)
        picked = picks.flatten().bincount(weights.flatten(), count)
        smooth = ops.diffuse(picked[:, None], links, self.share)[:, 0]
        for label in labels.unique():
            own = labels == label
            smooth[own] /= smooth[own].quantile(0.9).clamp(min=1e-12)
        return smooth.clamp(max=1)

    def _novelty(self, known: Tensor, features: Tensor, links: Tensor,
                 source: Tensor, classes: Tensor) -> Tensor:
        seeds = torch.cat([torch.zeros_like(known),
                           F.one_hot(classes, known.size(1))])
        both = ops.similar_links(torch.cat([features, source]), self.k)
        reach = ops.diffuse(seeds, both, self.share)[:len(known)].amax(1)
        # The offsets keep the logarithms of values near 0 from ruling.
        signs = torch.stack([
            -(reach / reach.mean().clamp(min=1e-12) + 0.1).log(),
            (torch.special.entr(known).sum(1) + 0.01).log()
        ], dim=1)
        smooth = ops.diffuse(signs, links, self.share)
        return _standard(_standard(smooth).sum(1))

    def _guess(self, evidence: Evidence, links: Tensor) -> Tensor:
        known = F.normalize(evidence.scores[:, :-1], p=1, eps=1e-37)
        labels = self._label(known, links)
        assert evidence.source and evidence.features is not None
        source = evidence.source.features(), evidence.source.labels()
        attention = self._attention(evidence.features, links, labels, *source)
        if (attention.quantile(0.25) > self.neglect
                and attention.quantile(0.05) > self.neglect / 10):
            return labels
        novelty = self._novelty(known, evidence.features, links, *source)
        excess = novelty - otsu(novelty) / 2
        for label in labels.unique():
            excess[labels == label] -= otsu(novelty[labels == label]) / 2
        labels[excess > 0] = known.size(1)
        return torch.where(excess.abs() < self.margin, -1, labels)
