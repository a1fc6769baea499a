"""Objectives on the task head."""
from collections.abc import Sequence
from typing import TYPE_CHECKING

from mmdet3d.registry import MODELS
from torch import Tensor

from ..heads.classification import labelled_cross_entropy
from .base import Objective, View

if TYPE_CHECKING:
    from ..task_model import TaskModel


@MODELS.register_module()
class LabelObjective(Objective):
    """Cross-entropy between the task head and the streams' labels."""

    def __init__(self,
                 streams: Sequence[str] = ('source', ),
                 corruption: dict | None = None) -> None:
        super().__init__(streams, corruption)

    def loss(self, model: 'TaskModel', view: View) -> Tensor:
        assert view.labels is not None
        return labelled_cross_entropy(model.head(view.feats), view.labels)
