"""Objectives that need no labels, each with a head of its own."""
from typing import Any

import torch
import torch.nn.functional as F
from mmdet3d.registry import MODELS
from torch import Tensor

from ... import ops
from .base import Model, Objective, View
from .supervised import labelled_cross_entropy


@MODELS.register_module()
class HeadObjective(Objective):
    """The losses of an mmdet3d-style auxiliary head, such as
    ``FoldingNetHead`` or ``G2LHead``."""

    def loss(self, model: Model, view: View) -> Tensor:
        losses = self.head.loss(view.feats)
        return sum(losses.values(), view.points.new_zeros(()))


@MODELS.register_module()
class PretextObjective(Objective):
    """Predict what the corruption did: cross-entropy for a truth of whole
    numbers, mean squared error for any other.

    Args:
        truth (str): Which entry of the corruption's truth to predict.
        **kwargs: Arguments of :class:`Objective`.
    """

    def __init__(self, truth: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.truth = truth

    def loss(self, model: Model, view: View) -> Tensor:
        predicted, truth = self.head(view.feats), view.truth[self.truth]
        if truth.is_floating_point():
            return F.mse_loss(predicted, truth)
        return labelled_cross_entropy(predicted, truth)


@MODELS.register_module()
class RotationObjective(Objective):
    """Tell both turns of a ``RotationMixup``, each weighted by its share
    (GAST). The head has 2 × 4 outputs."""

    def loss(self, model: Model, view: View) -> Tensor:
        about_x, about_y = F.cross_entropy(
            self.head(view.feats).view(-1, 4), view.truth['turns'].flatten(),
            reduction='none').view(-1, 2).mean(0)
        share = view.truth['share']
        return share * about_x + (1 - share) * about_y


@MODELS.register_module()
class ImplicitObjective(Objective):
    """Predict the distance from random places to the cloud (GAI).

    The truth is ``max(0, d − δ)``, where δ is half the mean of the largest
    spacings in the cloud, so that gaps between samples count as surface.

    Args:
        num_queries (int): Places per cloud, drawn from U[−1, 1]³.
        **kwargs: Arguments of :class:`Objective`.
    """

    streams = ('source', 'target')

    def __init__(self, num_queries: int = 2048, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.num_queries = num_queries

    @staticmethod
    def distances(queries: Tensor, points: Tensor) -> Tensor:
        """Compute the truth at queries (B, M, 3), shape (B, M)."""
        spacing = ops.neighbour_distances(points, 4).norm(dim=-1) / 3**0.5
        largest = spacing.topk(min(20, points.size(1))).values
        margin = largest.mean(1, keepdim=True) / 2
        return (ops.nearest_squared(queries, points).sqrt() - margin).relu()

    def loss(self, model: Model, view: View) -> Tensor:
        queries = view.points.new_empty(len(view.points), self.num_queries, 3)
        queries.uniform_(-1, 1)
        with torch.no_grad():
            truth = self.distances(queries, view.points)
        return F.l1_loss(self.head(view.feats, queries), truth)
