"""Objectives that the backbone learns against, through a reversed gradient."""
import math

import torch
import torch.nn.functional as F
from mmdet3d.registry import MODELS
from torch import Tensor

from ... import ops
from ..features import global_feature
from .base import Model, Objective, View


@MODELS.register_module()
class DomainObjective(Objective):
    """Tell the source (0) from the target (1) by the global feature (DANN).

    The backbone gets the gradient times ``−(2 / (1 + exp(−10t)) − 1)`` at
    progress t. Both domains pass the head as one batch, or its batch norm
    would align them itself.
    """

    streams = ('source', 'target')
    varies = True

    def forward(self, model: Model, views: list[View]) -> Tensor:
        codes = [global_feature(view.feats) for view in views]
        reversed_codes = ops.reverse_gradient(
            torch.cat(codes), math.tanh(5 * model.progress))
        scores = F.log_softmax(self.head(dict(global_feat=reversed_codes)), -1)
        source, target = scores.split(list(map(len, codes)))
        return -source[:, 0].mean() - target[:, 1].mean()


@MODELS.register_module()
class BoundaryObjective(Objective):
    """Pull the probability of unknown to ½, and the features away (OSBP)."""

    def loss(self, model: Model, view: View) -> Tensor:
        head = model.head
        hidden = ops.reverse_gradient(head.pre_logits(view.feats))
        unknown = head.fc(hidden).float().softmax(-1)[..., -1]
        return -0.5 * ((unknown + 1e-6).log() +
                       (1 - unknown + 1e-6).log()).mean()
