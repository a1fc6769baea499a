"""Steps that turn each cloud to axes of its own, before any backbone."""
from mmdet3d.registry import MODELS
from torch import nn

from .. import ops
from .view import View


@MODELS.register_module()
class YawAlignment(nn.Module):
    """Turn each cloud about z to a heading that its shape decides; see
    ``ops.own_heading``."""

    def forward(self, view: View) -> View:
        return view.mapped(ops.own_heading(view.points))
