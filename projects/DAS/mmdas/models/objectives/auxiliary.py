"""The objective that wraps an mmdet3d-style auxiliary head."""
from collections.abc import Sequence
from typing import TYPE_CHECKING

from mmdet3d.registry import MODELS
from torch import Tensor

from ..build import build_part
from .base import Objective, View

if TYPE_CHECKING:
    from ..task_model import TaskModel


@MODELS.register_module()
class HeadObjective(Objective):
    """The losses of a head that needs no labels, such as ``FoldingNetHead``.

    Args:
        head (dict): Config of a module with ``loss(feats)``.
        sizes (dict): The backbone's widths; the task model gives them.
        streams (Sequence[str]): See :class:`Objective`.
    """

    def __init__(self, head: dict, sizes: dict,
                 streams: Sequence[str] = ('target', )) -> None:
        super().__init__(streams)
        self.head = build_part(head, sizes)
        self.uses_projections = getattr(self.head, 'uses_projections', False)

    def loss(self, model: 'TaskModel', view: View) -> Tensor:
        losses = self.head.loss(view.feats)
        return sum(losses.values(), view.points.new_zeros(()))
