"""Matrix products over many points, by the fastest route torch has."""
from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.grad import conv2d_weight

# Multiply-adds below which a convolution's set-up costs more than it saves.
_WORTH_IT = 1 << 23
_WIDE = (torch.backends.mkldnn.is_available()
         and torch.backends.cpu.get_cpu_capability() == 'AVX512')


def _as_convolution(rows: Tensor, width: int) -> bool:
    """Whether to run a product as a 1×1 convolution.

    On the CPU torch gives convolutions to oneDNN and products to MKL, which
    reaches half of oneDNN's rate on AMD processors with AVX-512. Without it
    they are level, and oneDNN's weight gradient is three times slower.
    """
    return (not torch.jit.is_tracing() and rows.numel() * width >= _WORTH_IT
            and rows.size(-1) >= 16 and rows.is_cpu
            and rows.dtype == torch.float32 and _WIDE)


def _image(rows: Tensor) -> Tensor:
    """View (..., C) rows as a channels-last image, one pixel wide."""
    return rows.reshape(1, -1, 1, rows.size(-1)).permute(0, 3, 1, 2)


def linear(x: Tensor,
           weight: Tensor,
           bias: Tensor | None = None,
           then: Callable[[Tensor], Tensor] = lambda out: out) -> Tensor:
    """Compute ``then(F.linear(x, weight, bias))``: (..., C) to (..., D).

    ``then`` is elementwise, and may work in place. On the result, which is a
    view, that would make autograd copy the gradient twice.
    """
    if _as_convolution(x, weight.size(0)):
        # Dilation does nothing to a 1×1 kernel, but without it a single
        # thread is sent back to MKL.
        out = F.conv2d(_image(x), weight[:, :, None, None], bias, dilation=2)
        out = then(out).permute(0, 2, 3, 1)
    elif x.dim() == 2:
        return then(F.linear(x, weight, bias))
    else:
        out = then(F.linear(x.flatten(0, -2), weight, bias))
    return out.reshape(x.shape[:-1] + weight.shape[:1])


def outer_sum(x: Tensor, y: Tensor) -> Tensor:
    """Compute ``x.T @ y`` for rows (n, C) and (n, D), as (C, D)."""
    if not _as_convolution(y, x.size(1)):
        return x.T @ y
    shape = (x.size(1), y.size(1), 1, 1)
    return conv2d_weight(
        _image(y), shape, _image(x), dilation=2).flatten(1)
