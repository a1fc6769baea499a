"""Gradient reversal."""
from torch import Tensor


def reverse_gradient(x: Tensor, strength: float = 1.0) -> Tensor:
    """Return x's values, with the gradient multiplied by ``−strength``."""
    return x.detach() - strength * (x - x.detach())
