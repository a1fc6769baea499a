"""Estimate a model's accuracy on the target, without the target's labels.

No one sign can be trusted: a model can be sure, steady and wrong. Each sign
here fails in its own way, so the estimate is the lowest of them.
"""
from dataclasses import dataclass

import numpy as np

from ..evaluation import label_free
from ..models.gauge import outline
from .evidence import Evidence, Sample

_FEWEST_CLOUDS = 30
# Neighbours agree more often among more clouds, so the number is fixed.
_CLOUDS_PER_CLASS = 50


@dataclass
class Estimate:
    """What the evidence says.

    Attributes:
        signs (dict[str, float]): Accuracies from 0 to 1, by what suggests
            each.
        withheld (str, optional): Why they are too thin to be given.
    """
    signs: dict[str, float]
    withheld: str | None = None

    @property
    def weakest(self) -> str:
        """The name of the lowest sign."""
        return min(self.signs, key=self.signs.__getitem__)

    @property
    def accuracy(self) -> float:
        """The best guess, from 0 to 1, even where it is withheld."""
        return self.signs[self.weakest]

    def entries(self) -> dict:
        """Give the entries of ``result.json``, in percent."""
        return dict(
            estimated_accuracy=None if self.withheld else 100 * self.accuracy,
            estimate=dict(withheld=self.withheld, signs={
                name: 100 * x for name, x in self.signs.items()}))


def _consistency(evidence: Evidence) -> float:
    """Multiply the shares of answers that survive a disturbance, and that the
    most similar clouds get too."""
    answers = evidence.target.answers.numpy()
    steady = float((evidence.disturbed.answers.numpy() == answers).mean())
    if answers.ndim > 1 or len(answers) < _FEWEST_CLOUDS:
        return steady
    present = (np.bincount(answers) > 0.01 * len(answers)).sum()
    some = slice(_CLOUDS_PER_CLASS * max(1, present))
    return steady * label_free.neighbour_agreement(
        answers[some], evidence.target.features[some].numpy())


def _by_source(target: Sample, source: Sample) -> dict[str, float]:
    """Give the signs that need labelled clouds, as mixed as the target's."""
    answers, labels = target.answers.numpy(), source.truth
    weights = label_free.mix_weights(labels, answers)
    signs = dict(source=float(np.average(source.answers.numpy() == labels,
                                         weights=weights)))
    if answers.ndim == 1:
        signs['forest'] = label_free.forest_agreement(
            outline(target.points).numpy(), answers,
            outline(source.points).numpy(), labels, weights)
    return signs


def estimate(evidence: Evidence, open_set: bool) -> Estimate:
    """Weigh the evidence."""
    target, source = evidence.target, evidence.source
    signs = dict(consistency=_consistency(evidence))
    # Self-training raises confidence whatever the truth.
    first = evidence.unadapted or evidence
    if source and first.source:
        signs |= _by_source(target, source)
        if target.answers.dim() > 1:
            signs['confidence'] = label_free.thresholded_confidence(
                first.target.scores, first.source.scores, source.truth)
    reasons = {
        'an unknown class that is taken for a known one cannot be seen '
        'without labels': open_set,
        'without the source, nothing shows which answers are right':
        not source,
        f'the target has only {len(target)} clouds':
        target.answers.numel() < _FEWEST_CLOUDS}
    return Estimate(signs, next(filter(reasons.get, reasons), None))
