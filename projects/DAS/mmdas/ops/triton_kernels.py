"""The Triton kernels that ``cuda.py`` launches.

All tensors are contiguous. ``n`` is the number of points in each cloud and
``rows`` that in the batch; these change from pass to pass, so no kernel is
compiled for their values. Offsets are 64-bit.
"""
from collections.abc import Callable
from typing import Any

import triton
import triton.language as tl


def _kernel(*sizes: str) -> Callable[[Callable], Any]:
    return triton.jit(do_not_specialize=list(sizes))


@triton.jit
def _span(axis: tl.constexpr, SIZE: tl.constexpr) -> tl.tensor:
    """Give the indices of this program's block along an axis of the grid."""
    return tl.program_id(axis).to(tl.int64) * SIZE + tl.arange(0, SIZE)


@triton.jit
def _cloud_span(n: tl.tensor, SIZE: tl.constexpr) -> tuple:
    """Give this program's cloud, and its block of the cloud's n items."""
    program, blocks = tl.program_id(0).to(tl.int64), tl.cdiv(n, SIZE)
    return program // blocks, program % blocks * SIZE + tl.arange(0, SIZE)


@_kernel('m', 'n', 'first')
def smallest_distances(products: tl.tensor, squares: tl.tensor,
                       out: tl.tensor, m: tl.tensor, n: tl.tensor,
                       first: tl.tensor, K: tl.constexpr,
                       SIZE: tl.constexpr) -> None:
    """Write the K points nearest one of a cloud's m queries, which start at
    its point ``first``, from their products with it.

    Floats from zero up compare as their bits do, so the distance that K
    points lie below is found bit by bit, with the row in registers.
    """
    row, j = tl.program_id(0).to(tl.int64), tl.arange(0, SIZE)
    squares += row // m * n
    i = first + row % m
    squared = (tl.load(squares + i) + tl.load(squares + j, j < n) -
               2 * tl.load(products + row * n + j, j < n))
    # Even a NaN is nearer than the padding, so the indices are distinct.
    squared = tl.where(squared < 3e38, tl.abs(squared), 3e38)
    bits = tl.where(j < n, squared, float('inf')).to(tl.int32, bitcast=True)
    limit, below = tl.zeros((), tl.int32), tl.zeros((), tl.int32)
    bit = tl.full((), 1 << 30, tl.int32)
    while (below < K) & (bit > 0):
        count = tl.sum((bits < (limit | bit)).to(tl.int32), 0)
        limit = tl.where(count <= K, limit | bit, limit)
        below = tl.where(count <= K, count, below)
        bit = bit >> 1
    chosen = bits < limit
    if below < K:  # The first of the points at that distance fill the rest.
        tied = bits == limit
        chosen |= tied & (tl.cumsum(tied.to(tl.int32), 0) <= K - below)
    slot = tl.cumsum(chosen.to(tl.int32), 0) - 1
    tl.store(out + (row // m * n + i) * K + slot, j, chosen)


@triton.jit
def _edge_tile(rows: tl.tensor, C: tl.constexpr, ROWS: tl.constexpr,
               WIDTH: tl.constexpr) -> tuple:
    """Give this program's rows (ROWS, 1), channels (1, WIDTH) and mask."""
    row, c = _span(0, ROWS)[:, None], _span(1, WIDTH)[None, :]
    return row, c, (row < rows) & (c < C)


@triton.jit
def _neighbour(index: tl.tensor, row: tl.tensor, slot: tl.tensor,
               rows: tl.tensor, n: tl.tensor, K: tl.constexpr) -> tl.tensor:
    """Give the row of the batch that is a row's neighbour in some slot."""
    return row // n * n + tl.load(index + row * K + slot, row < rows, 0)


@_kernel('rows', 'n')
def gather_max(x: tl.tensor, index: tl.tensor, out: tl.tensor,
               winner: tl.tensor, rows: tl.tensor, n: tl.tensor,
               C: tl.constexpr, K: tl.constexpr, ROWS: tl.constexpr,
               WIDTH: tl.constexpr) -> None:
    """Write the maximum over the neighbours, and the slot that holds it."""
    row, c, inside = _edge_tile(rows, C, ROWS, WIDTH)
    best = tl.load(x + _neighbour(index, row, 0, rows, n, K) * C + c, inside)
    best_slot = tl.zeros((ROWS, WIDTH), tl.int32)
    for slot in range(1, K):
        j = _neighbour(index, row, slot, rows, n, K)
        value = tl.load(x + j * C + c, inside)
        best_slot = tl.where(value > best, slot, best_slot)
        best = tl.where(value > best, value, best)
    tl.store(out + row * C + c, best, inside)
    tl.store(winner + row * C + c, best_slot.to(tl.uint8), inside)


@_kernel('rows', 'n')
def scatter_max(grad: tl.tensor, index: tl.tensor, out: tl.tensor,
                winner: tl.tensor, rows: tl.tensor, n: tl.tensor,
                C: tl.constexpr, K: tl.constexpr, ROWS: tl.constexpr,
                WIDTH: tl.constexpr) -> None:
    """Add each gradient to the neighbour that won ``gather_max``."""
    row, c, inside = _edge_tile(rows, C, ROWS, WIDTH)
    slot = tl.load(winner + row * C + c, inside, 0).to(tl.int32)
    j = _neighbour(index, row, slot, rows, n, K)
    tl.atomic_add(out + j * C + c, tl.load(grad + row * C + c, inside),
                  inside, sem='relaxed')


@_kernel('rows', 'n')
def gather_sum(x: tl.tensor, index: tl.tensor, out: tl.tensor,
               rows: tl.tensor, n: tl.tensor, C: tl.constexpr,
               K: tl.constexpr, ROWS: tl.constexpr,
               WIDTH: tl.constexpr) -> None:
    """Write the sum over the neighbours."""
    row, c, inside = _edge_tile(rows, C, ROWS, WIDTH)
    total = tl.zeros((ROWS, WIDTH), x.dtype.element_ty)
    for slot in range(K):
        j = _neighbour(index, row, slot, rows, n, K)
        total += tl.load(x + j * C + c, inside)
    tl.store(out + row * C + c, total, inside)


@_kernel('rows', 'n')
def scatter_sum(x: tl.tensor, index: tl.tensor, out: tl.tensor,
                rows: tl.tensor, n: tl.tensor, C: tl.constexpr,
                K: tl.constexpr, ROWS: tl.constexpr,
                WIDTH: tl.constexpr) -> None:
    """Add each row to all of its neighbours."""
    row, c, inside = _edge_tile(rows, C, ROWS, WIDTH)
    value = tl.load(x + row * C + c, inside)
    for slot in range(K):
        j = _neighbour(index, row, slot, rows, n, K)
        tl.atomic_add(out + j * C + c, value, inside, sem='relaxed')


@_kernel('n')
def argmax_points(x: tl.tensor, out: tl.tensor, n: tl.tensor, C: tl.constexpr,
                  ROWS: tl.constexpr, WIDTH: tl.constexpr) -> None:
    """Write the first point at which each channel is largest."""
    cloud, c = tl.program_id(0).to(tl.int64), _span(1, WIDTH)
    best = tl.full((ROWS, WIDTH), -float('inf'), x.dtype.element_ty)
    winner = tl.zeros((ROWS, WIDTH), tl.int32)
    for first in range(0, n, ROWS):
        i = first + tl.arange(0, ROWS)[:, None]
        value = tl.load(x + (cloud * n + i) * C + c[None, :],
                        (i < n) & (c < C)[None, :], -float('inf'))
        winner = tl.where(value > best, i, winner)
        best = tl.where(value > best, value, best)
    winner = tl.where(best == tl.max(best, 0)[None, :], winner, n)
    tl.store(out + cloud * C + c, tl.min(winner, 0), c < C)


@_kernel('n')
def pick_linear(x: tl.tensor, weight: tl.tensor, index: tl.tensor,
                out: tl.tensor, n: tl.tensor, C: tl.constexpr,
                D: tl.constexpr, ROWS: tl.constexpr,
                WIDTH: tl.constexpr) -> None:
    """Write each output's product with the point that it picks."""
    cloud, d = tl.program_id(0).to(tl.int64), _span(1, ROWS)
    row = cloud * n + tl.load(index + cloud * D + d, d < D, 0)
    total = tl.zeros((ROWS, WIDTH), x.dtype.element_ty)
    for first in range(0, C, WIDTH):
        c = first + tl.arange(0, WIDTH)[None, :]
        inside = (d < D)[:, None] & (c < C)
        total += (tl.load(x + row[:, None] * C + c, inside, 0.0) *
                  tl.load(weight + d[:, None] * C + c, inside, 0.0))
    tl.store(out + cloud * D + d, tl.sum(total, 1), d < D)


@_kernel('clouds', 'n')
def pick_linear_grad(grad: tl.tensor, x: tl.tensor, weight: tl.tensor,
                     index: tl.tensor, x_grad: tl.tensor,
                     weight_grad: tl.tensor, clouds: tl.tensor, n: tl.tensor,
                     C: tl.constexpr, D: tl.constexpr, ROWS: tl.constexpr,
                     WIDTH: tl.constexpr) -> None:
    """Write the weight's gradient, and add up that of the picked points."""
    d, c, inside = _edge_tile(D, C, ROWS, WIDTH)
    weights = tl.load(weight + d * C + c, inside)
    total = tl.zeros((ROWS, WIDTH), x.dtype.element_ty)
    for cloud in range(clouds):
        scale = tl.load(grad + cloud * D + d, d < D)
        i = tl.load(index + cloud * D + d, d < D, 0).to(tl.int64)
        place = (cloud * n + i) * C + c
        total += scale * tl.load(x + place, inside)
        tl.atomic_add(x_grad + place, scale * weights, inside, sem='relaxed')
    tl.store(weight_grad + d * C + c, total, inside)


@triton.jit
def _xyz(points: tl.tensor, i: tl.tensor, n: tl.tensor) -> tuple:
    """Load the coordinates of the points i of a cloud (n, 3)."""
    return (tl.load(points + 3 * i, i < n, 0.0),
            tl.load(points + 3 * i + 1, i < n, 0.0),
            tl.load(points + 3 * i + 2, i < n, 0.0))


@_kernel('m', 'n')
def nearest(queries: tl.tensor, points: tl.tensor, out: tl.tensor,
            m: tl.tensor, n: tl.tensor, ROWS: tl.constexpr,
            TILE: tl.constexpr) -> None:
    """Write the first of the n points that is nearest each of m queries."""
    cloud, i = _cloud_span(m, ROWS)
    x, y, z = _xyz(queries + cloud * m * 3, i[:, None], m)
    best = tl.full((ROWS, TILE), float('inf'), points.dtype.element_ty)
    winner = tl.zeros((ROWS, TILE), tl.int32)
    for first in range(0, n, TILE):
        j = first + tl.arange(0, TILE)[None, :]
        px, py, pz = _xyz(points + cloud * n * 3, j, n)
        dx, dy, dz = x - px, y - py, z - pz
        squared = dx * dx + dy * dy + dz * dz
        closer = (squared < best) & (j < n)
        winner = tl.where(closer, j, winner)
        best = tl.where(closer, squared, best)
    winner = tl.where(best == tl.min(best, 1)[:, None], winner, n)
    tl.store(out + cloud * m + i, tl.min(winner, 1), i < m)


@_kernel('n', 'count')
def farthest_points(points: tl.tensor, start: tl.tensor, out: tl.tensor,
                    n: tl.tensor, count: tl.tensor,
                    SIZE: tl.constexpr) -> None:
    """Write one cloud's choices; its points stay in registers throughout."""
    cloud, i = tl.program_id(0).to(tl.int64), tl.arange(0, SIZE)
    points += cloud * n * 3
    x, y, z = _xyz(points, i, n)
    gap = tl.where(i < n, float('inf'), -1.0).to(x.dtype)
    j = tl.load(start + cloud).to(tl.int32)
    for slot in range(count):
        tl.store(out + cloud * count + slot, j)
        px, py, pz = _xyz(points, j, n)
        dx, dy, dz = x - px, y - py, z - pz
        squared = dx * dx + dy * dy + dz * dz
        gap = tl.where(i == j, -1.0, tl.where(squared < gap, squared, gap))
        j = tl.argmax(gap, 0)
