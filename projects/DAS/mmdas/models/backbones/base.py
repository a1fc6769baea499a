"""What the shipped backbones share."""
from collections.abc import Sequence
from typing import Any

from mmengine.model import BaseModule
from torch import Tensor, nn

from ..layers import Adapter


class AdaptedBackbone(BaseModule):
    """A backbone with an adapter beside each level and the embedding.

    Args:
        in_channels (int): Channels of each input point.
        level_channels (Sequence[int]): Width of each level's features.
        global_channels (int): Width of the global feature.
        init_cfg (dict, optional): How to initialise the weights.
    """

    def __init__(self, in_channels: int, level_channels: Sequence[int],
                 global_channels: int, init_cfg: dict | None) -> None:
        super().__init__(init_cfg)
        self.in_channels = in_channels
        self.level_channels = list(level_channels)
        self.global_channels = global_channels

    def _build_adapters(self, inputs: Sequence[int], hidden: int) -> None:
        """Take the widths that enter each level and then the embedding."""
        outputs = [*self.level_channels, self.global_channels]
        self.adapters = nn.ModuleList(
            Adapter(width, hidden, out)
            for width, out in zip(inputs, outputs, strict=True) if hidden)

    def _adapter(self, level: int) -> Adapter | None:
        """Give a level's adapter if it is on; −1 is the embedding's."""
        adapter: Any = self.adapters[level] if self.adapters else None
        return adapter if adapter and adapter.enabled else None

    def _adapted(self, level: int, x: Tensor, out: Tensor) -> Tensor:
        """Add to a level's output what its adapter makes of its input x."""
        adapter = self._adapter(level)
        return out + adapter(x) if adapter else out
