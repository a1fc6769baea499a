"""What every objective shares."""
from collections.abc import Sequence
from typing import Any, Protocol

import torch
from torch import Tensor, nn

from ..build import build_part
from ..view import View


class Model(Protocol):
    """What an objective may use of the task model."""

    backbone: Any
    head: Any
    #: The finished share of the current stage, from 0 to 1.
    progress: float

    def as_view(self, inputs: Tensor) -> View:
        """Split a backbone's input into points and fields."""

    def extract_feat(self, clouds: View | Tensor) -> dict:
        """Run the backbone."""


class Objective(nn.Module):
    """A named loss. Subclasses define :meth:`loss`.

    Args:
        streams (Sequence[str], optional): The names of the streams that it
            takes. By default the class's :attr:`streams`.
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
    #: Whether its streams must have labels.
    needs_labels = False
    #: A width that the backbone must state, if not every one does.
    needs_width: str | None = None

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
