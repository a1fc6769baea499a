"""Objectives that train the task head on labels."""
import torch
import torch.nn.functional as F
from mmdet3d.registry import MODELS
from torch import Tensor

from .base import Model, Objective, View


def labelled_cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """Average the cross-entropy of (..., C) over the labels that are ≥ 0."""
    total = F.cross_entropy(
        logits.flatten(0, -2), labels.flatten(), ignore_index=-1,
        reduction='sum')
    return total / (labels >= 0).sum().clamp(min=1)


@MODELS.register_module()
class LabelObjective(Objective):
    """Cross-entropy with the streams' labels; for a mixed cloud, with both
    of its labels in proportion."""

    streams = ('source', )

    def loss(self, model: Model, view: View) -> Tensor:
        assert view.labels is not None
        logits = model.head(view.feats)
        loss = labelled_cross_entropy(logits, view.labels)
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
