"""Objectives that train the task head on labels."""
from typing import Any

import torch
import torch.nn.functional as F
from mmdet3d.registry import MODELS
from torch import Tensor

from .base import Model, Objective, View


def labelled_cross_entropy(logits: Tensor, labels: Tensor, even: float = 0,
                           trust: Tensor | None = None) -> Tensor:
    """Average the cross-entropy of (..., C) over the labels that are ≥ 0
    with each class's count to the power −``even`` as their weights. Each
    label's loss is multiplied by its ``trust``."""
    labels = labels.flatten()
    losses = F.cross_entropy(logits.flatten(0, -2), labels, ignore_index=-1,
                             reduction='none')
    if trust is not None:
        losses = losses * trust.flatten()
    weights, classes = (labels >= 0).to(losses), labels.clamp(min=0)
    if even:
        counts = weights.new_zeros(logits.size(-1))
        counts = counts.index_add_(0, classes, weights).clamp(min=1)
        weights /= counts.pow(float(even))[classes]
    return (losses * weights).sum() / weights.sum().clamp(min=1)


@MODELS.register_module()
class LabelObjective(Objective):
    """Cross-entropy with the streams' labels; for a mixed cloud, with both
    of its labels in proportion.

    Args:
        even (float): 1 gives each class in the batch the same weight, and 0
            each label. It does for the points of a cloud what the sampler's
            ``even`` does for clouds.
            Pseudo-labels are never weighted so: the small parts would grow
            into the large ones with every round.
        **kwargs: Arguments of :class:`Objective`.
    """

    streams = ('source', )
    needs_labels = True

    def __init__(self, even: float = 0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.even = even

    def loss(self, model: Model, view: View) -> Tensor:
        assert view.labels is not None
        logits = model.head(view.feats)
        loss = labelled_cross_entropy(logits, view.labels,
                                      0 if view.guessed else self.even,
                                      view.weights)
        if 'partner_labels' not in view.truth:
            return loss
        share = view.truth['share']
        return share * loss + (1 - share) * labelled_cross_entropy(
            logits, view.truth['partner_labels'])


@MODELS.register_module()
class UnknownObjective(Objective):
    """Cross-entropy that labels every cloud as the last class, unknown."""

    def loss(self, model: Model, view: View) -> Tensor:
        logits = model.head(view.feats)
        return -torch.log_softmax(logits.float(), -1)[..., -1].mean()
