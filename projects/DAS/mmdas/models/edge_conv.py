"""DGCNN's two pooling layers, without the tensors that they pool over."""
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from .. import ops
from .layers import Adapter, Dense, mlp


@torch.no_grad()
def _winners(x: Tensor, width: int,
             outputs: Callable[[slice], Tensor]) -> Tensor:
    """Find each channel's largest row in the ``outputs`` (b, N, width) for x
    (B, N, C), a few of the B at a time."""
    if torch.jit.is_tracing():
        return ops.argmax_points(outputs(slice(None)))
    step = max(1, ops.block_size(x) // (x.size(1) * width))
    return torch.cat([ops.argmax_points(outputs(slice(b, b + step)))
                      for b in range(0, len(x), step)])


class EdgeConv(nn.Module):
    """Compute ``max_j MLP([x_j − x_i, x_i])`` over each point's neighbours.

    The first layer is ``a_j + b_i`` for two per-point products a and b. The
    norm and the activation are monotone, so an MLP of one layer applies them
    after the maximum, and never stores an edge.

    Args:
        in_channels (int): C.
        channels (Sequence[int]): Widths of the MLP's layers.
        slope (float): The activation's slope below zero.
    """

    def __init__(self, in_channels: int, channels: Sequence[int],
                 slope: float) -> None:
        super().__init__()
        self.first = Dense(2 * in_channels, channels[0], slope)
        self.rest: Any = mlp(channels, slope)

    @ops.full_precision
    def forward(self, x: Tensor, index: Tensor) -> Tensor:
        """Map x (B, N, C) with neighbours (B, N, k) to (B, N, D)."""
        first, norm = self.first, self.first.norm
        relative, absolute = first.linear.weight.chunk(2, dim=1)
        # A negative scale makes the least edge the greatest.
        sign = torch.where(norm.weight < 0, -1, 1).to(x.dtype)
        a, b = (ops.linear(x, weight * sign[:, None])
                for weight in (relative, absolute - relative))
        batch = None
        if norm.training or not self.rest:
            pooled, *moments = ops.pool_edges(a, b, index, norm.training)
        if norm.training:
            batch = moments[0] * sign, moments[1], index.numel()
        scale, shift = ops.norm_as_line(norm, batch)
        scale = scale * sign
        if not self.rest:
            return first.activate(torch.addcmul(shift, pooled, scale))
        edges = ops.rectified_edges(a * scale, torch.addcmul(shift, b, scale),
                                    index, first.slope)
        # Each point's edges are pooled as an embedding pools a cloud.
        edges, last = self.rest[:-1](edges).flatten(0, 1), self.rest[-1]
        weight, bias = last.fold(edges)
        if not x.is_cpu or torch.jit.is_tracing():
            pooled = ops.linear(edges, weight, bias).max(1).values
        else:
            winners = _winners(edges, len(weight),
                               lambda part: ops.linear(edges[part], weight))
            pooled = ops.pick_linear(edges, weight, winners).add_(bias)
        return last.activate(pooled).view(*x.shape[:2], -1)


class Embedding(nn.Module):
    """Compute ``max_i (MLP(x_i) + adapter(x_i))`` over each cloud's points.

    The winning point of each channel is found without gradient, a few clouds
    at a time; the last layer is then differentiated at those points only.

    Args:
        channels (Sequence[int]): The input's width, then the MLP's.
        slope (float): The activation's slope below zero.
        pool_first (bool): Pool before the last norm and activation. The norm
            then needs no statistics of the points, which saves two of the
            three products over them.
    """

    def __init__(self, channels: Sequence[int], slope: float,
                 pool_first: bool = False) -> None:
        super().__init__()
        self.pool_first = pool_first
        self.rest = mlp(channels[:-1], slope)
        self.last = Dense(channels[-2], channels[-1], slope)

    def forward(self, x: Tensor, adapter: Adapter | None = None) -> Tensor:
        """Map (B, N, C) to (B, D)."""
        inner, last = self.rest(x), self.last
        weight, bias = ((last.linear.weight, None) if self.pool_first else
                        last.fold(inner))
        hidden = adapter.hidden(x) if adapter else inner

        def activate(out: Tensor) -> Tensor:
            return out if bias is None else last.activate(out.add_(bias))

        def outputs(clouds: slice) -> Tensor:
            out = ops.linear(inner[clouds], weight)
            # Alone, neither the bias nor the activation moves a maximum.
            return (activate(out).add_(adapter.up(hidden[clouds])) if adapter
                    else out)

        winners = _winners(x, len(weight), outputs)
        out = activate(ops.pick_linear(inner, weight, winners))
        if adapter:
            out = out + adapter.up.bias + ops.pick_linear(
                hidden, adapter.up.weight, winners)
        return last.finish(out) if self.pool_first else out
