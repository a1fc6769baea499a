"""What every objective shares."""
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import torch
from torch import Tensor, nn

from ... import ops
from ..build import build_part


class Model(Protocol):
    """What an objective may use of the task model."""

    backbone: Any
    head: Any
    #: The finished share of the current stage, from 0 to 1.
    progress: float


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
        streams (Sequence[str], optional): Which of ``'source'``,
            ``'target'``, ``'pseudo'`` (pseudo-labelled target) and
            ``'oracle'`` (labelled target) it takes. By default the class's
            :attr:`streams`.
        corruption (dict, optional): Config of a module that turns a
            :class:`View` into a corrupted one. Objectives with equal configs
            share one pass.
        head (dict, optional): Config of a head of its own.
        sizes (dict, optional): The widths of the backbone's outputs; the
            task model gives them.
    """

    streams: tuple[str, ...] = ('target', )
    #: Whether it reads the neck's projections.
    uses_projections = False

    def __init__(self,
                 streams: Sequence[str] | None = None,
                 corruption: dict | None = None,
                 head: dict | None = None,
                 sizes: dict | None = None) -> None:
        super().__init__()
        self.streams = tuple(streams or self.streams)
        self.sizes = sizes or {}
        self.corruption = build_part(corruption, {}) if corruption else None
        self.pass_key = repr(sorted((corruption or {}).items()))
        if head:
            self.head = build_part(head, self.sizes)
            self.uses_projections = getattr(self.head, 'uses_projections',
                                            False)

    def loss(self, model: Model, view: View) -> Tensor:
        """Compute the loss of one stream."""
        raise NotImplementedError

    def forward(self, model: Model, views: list[View]) -> Tensor:
        """Sum the loss over the streams; override it to compare them."""
        return torch.stack([self.loss(model, view) for view in views]).sum()
