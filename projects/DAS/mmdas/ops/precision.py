"""Keep geometry and statistics out of mixed precision."""
import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import torch
from torch import Tensor

Function = TypeVar('Function', bound=Callable)
_HALF = (torch.float16, torch.bfloat16)


def _widen(value: Any) -> Any:
    is_half = isinstance(value, Tensor) and value.dtype in _HALF
    return value.float() if is_half else value


def full_precision(function: Function) -> Function:
    """Run a function without autocast, on tensors of at least float32.

    Neighbours differ by a few percent of their coordinates, which the eight
    bits of bfloat16 cannot resolve.
    """

    @functools.wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        # Entering autocast costs more than many of these functions do.
        if not torch._C._is_any_autocast_enabled():
            return function(*map(_widen, args), **kwargs)
        device = next(a for a in args if isinstance(a, Tensor)).device
        with torch.autocast(device.type, enabled=False):
            return function(*map(_widen, args), **kwargs)

    return cast(Function, wrapper)
