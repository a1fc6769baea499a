"""A pyramid of sparse voxel grids, with the local shape at each voxel."""
from typing import NamedTuple

import torch
from torch import Tensor

from .precision import full_precision
from .primitives import link_sum, links

#: The widths of ``Voxels.shapes`` and ``Voxels.offsets``.
SHAPE_CHANNELS, OFFSET_CHANNELS = 9, 4
_BITS = 16  # For each axis, so a cloud reaches 32,767 voxels from its origin.


class Voxels(NamedTuple):
    """The M occupied voxels of one grid, over the m rows of the level below.

    Attributes:
        owners (Tensor): Each row's voxel, shape (m,).
        sizes (Tensor): The number of rows in each voxel, shape (M, 1).
        links (tuple): Each voxel's neighbours among 3 × 3 × 3.
        shapes (Tensor): How the points among those lie, shape (M, 9).
        offsets (Tensor): Where each row lies among them, shape (m, 4).
    """
    owners: Tensor
    sizes: Tensor
    links: tuple
    shapes: Tensor
    offsets: Tensor

    def pool(self, x: Tensor) -> Tensor:
        """Average the rows (m, C) of each voxel."""
        return _sums(x, self.owners, len(self.sizes)) / self.sizes

    def spread(self, x: Tensor) -> Tensor:
        """Give each row its voxel's values (M, C)."""
        return x.index_select(0, self.owners)


def _sums(x: Tensor, owners: Tensor, count: int) -> Tensor:
    return x.new_zeros(count, x.size(1)).index_add_(0, owners, x)


def _keys(cells: Tensor) -> Tensor:
    """Number cells (n, 4), cloud first, so that they sort by row."""
    cloud, x, y, z = cells.unbind(1)
    return (((cloud << _BITS) + x << _BITS) + y << _BITS) + z


def _describe(moments: Tensor, rows: Tensor, owners: Tensor,
              width: float) -> tuple[Tensor, Tensor]:
    """Measure neighbourhoods, in a way that no turn about z changes.

    The invariants of the covariance stand in for its eigenvalues, and its
    adjugate for the normal, so that nothing is decomposed.

    Args:
        moments (Tensor): The sums of 1, x and x·xᵀ, shape (M, 10).
        rows (Tensor): Positions, shape (m, 3).
        owners (Tensor): The neighbourhood of each.
        width (float): The unit of length.
    """
    count, *sums = moments.T.contiguous()
    a, b, c, *second = (x / count for x in sums)
    floor = 1e-4 * width**2
    xx, yy, zz, xy, xz, yz = (
        ((x - p * q + floor * (p is q)) / width**2).float() for x, p, q in
        zip(second, (a, b, c, a, a, b), (a, b, c, b, c, c), strict=True))
    adjugate = torch.stack([yy * zz - yz * yz, xx * zz - xz * xz,
                            xx * yy - xy * xy, xz * yz - xy * zz,
                            xy * yz - xz * yy, xy * xz - xx * yz])
    first, middle = xx + yy + zz, adjugate[:3].sum(0).clamp(min=1e-9)
    last = (xx * adjugate[0] + xy * adjugate[3] + xz * adjugate[4]) / middle
    last, normal = last.clamp(min=3e-5), adjugate / middle
    shapes = torch.stack([
        first.sqrt(), (middle / first).sqrt(), 3 * last.sqrt(),
        last.log() / 4 + 1.5, zz.sqrt(), zz.log() / 4 + 1,
        (zz / first).sqrt(), normal[2], (1 - normal[2]).abs().sqrt()], 1)

    x, y, z = ((rows - torch.stack([a, b, c], 1)[owners]) / width).float().T
    nxx, nyy, nzz, nxy, nxz, nyz = normal.T.contiguous()[owners].T
    above = nxz * x + nyz * y + nzz * z
    away = (nxx * x * x + nyy * y * y + 2 * nxy * x * y + 2 * above * z -
            nzz * z * z).abs().sqrt()
    return shapes, torch.stack([(x * x + y * y).sqrt(), z, (8 * above).asinh(),
                                (8 * away).asinh()], 1)


@torch.no_grad()
@full_precision
def voxel_pyramid(points: Tensor, width: float, depth: int) -> list[Voxels]:
    """Put clouds (B, N, 3) on grids, each twice as coarse as the last.

    The first level's rows are the B·N points. The grids meet at the origin,
    so two overlapping parts of a scene get the same voxels.
    """
    rows = points.flatten(0, 1).double()
    clouds = torch.arange(len(points), device=rows.device)
    half = 1 << _BITS - 1
    cells = ((rows / width).floor().clamp(1 - half, half - 2) + half).long()
    cells = torch.cat([clouds.repeat_interleave(points.size(1))[:, None],
                       cells], 1)
    moments = torch.cat([torch.ones_like(rows[:, :1]), rows, rows * rows,
                         rows[:, [0, 0, 1]] * rows[:, [1, 2, 2]]], 1)
    ways = torch.arange(-1, 2, device=rows.device)
    steps = _keys(torch.cartesian_prod(ways[1:2], ways, ways, ways))
    levels = []
    for _ in range(depth):
        keys, owners, sizes = _keys(cells).unique(return_inverse=True,
                                                  return_counts=True)
        moments = _sums(moments, owners, len(keys))
        linked = links(keys, steps)
        around = link_sum(moments, moments.new_ones(len(steps), 10), linked)
        levels.append(Voxels(owners, sizes[:, None].float(), linked,
                             *_describe(around, rows, owners, width)))
        # From here on each voxel counts once, however dense it is.
        rows, width = moments[:, 1:4] / moments[:, :1], 2 * width
        cells = torch.stack([keys >> 3 * _BITS, *(
            (keys >> axis * _BITS & 2 * half - 1) // 2 + half // 2
            for axis in (2, 1, 0))], 1)
        moments = moments / moments[:, :1]
    return levels
