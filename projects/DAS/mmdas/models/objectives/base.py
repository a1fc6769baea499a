"""What every objective shares."""
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

from ... import ops
from ..build import build_part

if TYPE_CHECKING:
    from ..task_model import TaskModel


@dataclass
class View:
    """One stream's batch, as one pass through the network sees it.

    Attributes:
        points (Tensor): The network's input, shape (B, N, 3).
        labels (Tensor, optional): Shape (B,) or (B, N), with −1 for none.
        truth (dict): What a corruption knows and its objectives predict.
        feats (dict): The backbone's output, once the pass has run.
    """
    points: Tensor
    labels: Tensor | None = None
    truth: dict[str, Tensor] = field(default_factory=dict)
    feats: dict = field(default_factory=dict)

    def keep(self, index: Tensor) -> 'View':
        """Keep the points index (B, M), and their labels if they have any."""
        labels = self.labels
        if labels is not None and labels.dim() == 2:
            labels = ops.take(labels, index)
        return replace(self, points=ops.take(self.points, index),
                       labels=labels, feats={})


class Objective(nn.Module):
    """A named loss. Subclasses define :meth:`loss`.

    Args:
        streams (Sequence[str]): Which of ``'source'``, ``'target'``,
            ``'pseudo'`` (pseudo-labelled target) and ``'oracle'`` (labelled
            target) it takes.
        corruption (dict, optional): Config of a module that turns a
            :class:`View` into a corrupted one. Objectives with equal configs
            share one pass.
    """

    #: Whether it reads the neck's projections.
    uses_projections = False

    def __init__(self,
                 streams: Sequence[str],
                 corruption: dict | None = None) -> None:
        super().__init__()
        self.streams = tuple(streams)
        self.corruption = build_part(corruption, {}) if corruption else None
        self.pass_key = repr(sorted((corruption or {}).items()))

    def loss(self, model: 'TaskModel', view: View) -> Tensor:
        """Compute the loss of one stream."""
        raise NotImplementedError

    def forward(self, model: 'TaskModel', views: list[View]) -> Tensor:
        """Sum the loss over the streams; ``model.progress`` runs 0 to 1."""
        return torch.stack([self.loss(model, view) for view in views]).sum()
