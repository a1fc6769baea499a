"""Batch norm folded into the linear layer before it, in training too.

The batch statistics of ``W·x`` follow from the mean μ and covariance Σ of x,
as ``W·μ`` and ``diag(W·Σ·Wᵀ)``. They are therefore known before the layer
runs, and its output need never exist in full.
"""
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
import torch.distributed as dist
import torch.nn.functional as F
from torch import Tensor, nn

from .linear import linear, outer_sum
from .precision import full_precision
from .primitives import gather_sum, scatter_sum


class Moments(NamedTuple):
    """The mean (C,) and biased covariance (C, C) of ``size`` vectors."""
    mean: Tensor
    covariance: Tensor
    size: int


class _PointMoments(torch.autograd.Function):
    """One product backward, where autograd would take two and a copy."""

    @staticmethod
    def forward(ctx: Any, x: Tensor) -> tuple[Tensor, Tensor]:
        mean = x.mean(0)
        centred = x - mean
        ctx.save_for_backward(x, mean)
        return mean, outer_sum(centred, centred) / len(x)

    @staticmethod
    def backward(ctx: Any, mean_grad: Tensor, grad: Tensor) -> Tensor:
        x, mean = ctx.saved_tensors
        return linear(x - mean, (grad + grad.T) / len(x), mean_grad / len(x))


@full_precision
def point_moments(x: Tensor) -> Moments:
    """Compute the moments of all rows of x (..., C)."""
    rows = x.flatten(0, -2)
    mean, covariance = _PointMoments.apply(rows)
    return Moments(mean, covariance, len(rows))


class _EdgeMoments(torch.autograd.Function):
    """The moments of ``[x_j, x_i]``, from sums over points alone.

    With d_j the number of times that j is a neighbour and s_i the sum of x
    over i's neighbours, Σ x_j·x_jᵀ = Σ d_j·x_j·x_jᵀ and Σ x_j·x_iᵀ =
    Σ s_i·x_iᵀ. Centring first keeps float32 from cancelling.
    """

    @staticmethod
    def forward(ctx: Any, x: Tensor, index: Tensor) -> tuple[Tensor, Tensor]:
        k, edges = index.size(2), index.numel()
        centre = x.mean((0, 1))
        centred = x - centre
        degree = scatter_sum(torch.ones_like(x[..., :1]), index)
        rows = centred.flatten(0, 1)
        weighted = (centred * degree).flatten(0, 1)
        sums = gather_sum(centred, index).flatten(0, 1)
        cross = outer_sum(sums, rows)
        second = torch.cat([
            torch.cat([outer_sum(weighted, rows), cross], 1),
            torch.cat([cross.T, k * outer_sum(rows, rows)], 1)
        ]) / edges
        drift = torch.cat([weighted.sum(0), k * rows.sum(0)]) / edges
        ctx.save_for_backward(x, index, degree, centre, drift)
        return drift + centre.repeat(2), second - drift.outer(drift)

    @staticmethod
    def backward(ctx: Any, mean_grad: Tensor,
                 grad: Tensor) -> tuple[Tensor, None]:
        x, index, degree, centre, drift = ctx.saved_tensors
        k, edges = index.size(2), index.numel()
        # Each edge e receives G·e + g, and hands its halves to j and to i.
        grad = (grad + grad.T) / edges
        to_j, to_i = (mean_grad / edges - grad @ drift).chunk(2)
        (jj, ji), (ij, ii) = (half.chunk(2, 1) for half in grad.chunk(2))
        centred = x - centre
        out = linear(centred, k * ii, k * to_i)
        out.addcmul_(linear(centred, jj, to_j), degree)
        out += linear(gather_sum(centred, index), ij)
        out += linear(scatter_sum(centred, index), ji)
        return out, None


@full_precision
def edge_moments(x: Tensor, index: Tensor) -> Moments:
    """Compute the moments of ``[x_j, x_i]`` over all edges i → j.

    Args:
        x (Tensor): Shape (B, N, C).
        index (Tensor): Each point's neighbours, shape (B, N, k).
    """
    mean, covariance = _EdgeMoments.apply(x, index)
    return Moments(mean, covariance, index.numel())


class _AllReduce(torch.autograd.Function):
    """The sum over ranks, whose gradient is the sum of theirs."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, group: Any) -> Tensor:
        ctx.group = group
        total = x.clone(memory_format=torch.contiguous_format)
        dist.all_reduce(total, group=group)
        return total

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return _AllReduce.apply(grad, ctx.group), None


def _across_ranks(mean: Tensor, var: Tensor, size: int,
                  group: Any) -> tuple[Tensor, Tensor, Tensor]:
    """Pool each rank's statistics, differentiably."""
    sums = _AllReduce.apply(F.pad(mean, (0, 1), value=1) * size, group)
    total = sums[-1].detach()
    centre = sums[:-1] / total
    spread = _AllReduce.apply((var + (mean - centre).square()) * size, group)
    return centre, spread / total, total


@full_precision
def fold_batch_norm(weight: Tensor, norm: nn.BatchNorm1d,
                    moments: Callable[[], Moments]) -> tuple[Tensor, Tensor]:
    """Turn ``norm(weight · x)`` into one affine map.

    In training this uses and records the batch statistics, as calling
    ``norm`` would, and pools them over the ranks for ``SyncBatchNorm``.

    Args:
        weight (Tensor): Shape (D, C).
        norm (nn.BatchNorm1d): The norm, with D channels.
        moments (Callable): Gives the moments of x; called in training only.

    Returns:
        tuple[Tensor, Tensor]: The map's weight (D, C) and bias (D,).
    """
    assert norm.running_mean is not None and norm.running_var is not None
    mean, var = norm.running_mean, norm.running_var
    if norm.training:
        batch = moments()
        size: int | Tensor = batch.size
        mean = weight @ batch.mean
        var = (linear(weight, batch.covariance) * weight).sum(1).clamp(min=0)
        if isinstance(norm, nn.SyncBatchNorm) and dist.is_initialized():
            mean, var, size = _across_ranks(mean, var, batch.size,
                                            norm.process_group)
        if norm.track_running_stats:
            assert norm.num_batches_tracked is not None and norm.momentum
            norm.num_batches_tracked += 1
            norm.running_mean.lerp_(mean.detach(), norm.momentum)
            norm.running_var.lerp_(var.detach() * (size / (size - 1)),
                                   norm.momentum)
    scale = norm.weight * torch.rsqrt(var + norm.eps)
    return weight * scale[:, None], norm.bias - mean * scale
