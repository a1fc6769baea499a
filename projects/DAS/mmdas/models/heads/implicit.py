"""The decoder of an implicit surface."""
from collections.abc import Sequence
from itertools import pairwise

from mmdet3d.registry import MODELS
from torch import Tensor, nn

from ..features import global_feature
from ..layers import Linear


@MODELS.register_module()
class ImplicitHead(nn.Module):
    """An MLP on a place and the global feature, giving one value per place.

    Args:
        in_channels (int): Width of the global feature.
        channels (Sequence[int]): Hidden widths.
    """

    def __init__(self, in_channels: int = 1024,
                 channels: Sequence[int] = (512, 256, 128)) -> None:
        super().__init__()
        self.for_code = nn.Linear(in_channels, channels[0])
        self.for_place = nn.Linear(3, channels[0], bias=False)
        self.layers = nn.Sequential()
        for widths in pairwise([*channels, 1]):
            self.layers.extend([nn.ReLU(inplace=True), Linear(*widths)])

    def forward(self, feats: dict, places: Tensor) -> Tensor:
        """Evaluate the field at places (B, M, 3), as (B, M)."""
        code = self.for_code(global_feature(feats))[:, None]
        return self.layers(self.for_place(places) + code)[..., 0]
