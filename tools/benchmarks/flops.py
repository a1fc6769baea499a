"""Count the operations in a step's matrix products."""
from collections.abc import Callable
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

aten = torch.ops.aten


def _multiply_adds(op: Any, args: tuple, out: Any) -> int:
    if op in (aten.mm, aten.bmm, aten.addmm, aten.baddbmm):
        return out.numel() * args[-2].size(-1)
    if op is aten.convolution:
        return out.numel() * args[1].shape[1:].numel()
    if op is aten.convolution_backward:
        grad, _, weight, *_, wanted = args
        return sum(wanted[:2]) * grad.numel() * weight.shape[1:].numel()
    return 0


class _Counter(TorchDispatchMode):
    """torch's own counter hooks into modules, and fails on a module that is
    given a slice without gradient, as the embedding's adapter is."""

    flops = 0

    def __torch_dispatch__(self, func: Any, types: Any, args: tuple = (),
                           kwargs: dict | None = None) -> Any:
        out = func(*args, **kwargs or {})
        self.flops += 2 * _multiply_adds(func.overloadpacket, args, out)
        return out


def count_flops(step: Callable[[], object]) -> int:
    """Run a step, and count torch's products and convolutions in it."""
    counter = _Counter()
    with counter:
        step()
    return counter.flops
