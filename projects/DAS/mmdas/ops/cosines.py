"""Cosines between many vectors and a few."""
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor


class _Cosines(torch.autograd.Function):
    """Two passes over x backward, where autograd would take five."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, directions: Tensor) -> Tensor:
        lengths = x.norm(dim=1, keepdim=True).to(directions).clamp_(min=1e-12)
        out = (x @ directions.to(x).T) / lengths
        ctx.save_for_backward(x, directions, lengths, out)
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor]:
        x, directions, lengths, out = ctx.saved_tensors
        grad = grad / lengths
        along = (grad * out).sum(1, keepdim=True) / lengths
        x_grad = (x * -along.to(x)).addmm_(grad.to(x), directions.to(x))
        return x_grad, (grad.to(x).T @ x).to(directions)


def cosines(x: Tensor, others: Tensor) -> Tensor:
    """Compare vectors x (..., E) with each of others (M, E), as (..., M)."""
    wide = torch.promote_types(others.dtype, torch.float32)
    out = _Cosines.apply(x.flatten(0, -2), F.normalize(others.to(wide)))
    return out.view(*x.shape[:-1], -1)
