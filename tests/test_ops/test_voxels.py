"""Sparse voxels and terrain, against dense and naive versions."""
import numpy as np
import pytest
import torch
import torch.nn.functional as F

from mmdas import ops
from mmdas.ops import cpu, plain, terrain
from tests.scenes import BUILDING, GROUND, tile


@pytest.mark.parametrize('bodies', [cpu, plain])
def test_a_sum_over_links_is_a_dense_convolution(bodies):
    filled = torch.rand(6, 6, 6) < 0.4
    cells, ways = filled.nonzero(), torch.arange(-1, 2)
    strides = torch.tensor([64, 8, 1])
    linked = bodies.links(cells @ strides,
                          torch.cartesian_prod(ways, ways, ways) @ strides)
    x = torch.randn(len(cells), 3, dtype=torch.float64, requires_grad=True)
    weight = torch.randn(27, 3, dtype=torch.float64, requires_grad=True)
    dense = x.new_zeros(6, 6, 6, 3).index_put((filled, ), x)
    expected = F.conv3d(dense.permute(3, 0, 1, 2)[None],
                        weight.T.reshape(3, 1, 3, 3, 3), padding=1,
                        groups=3)[0].permute(1, 2, 3, 0)[filled]
    actual = bodies.link_sum(x, weight, *linked)
    torch.testing.assert_close(actual, expected)
    torch.testing.assert_close(*(
        torch.autograd.grad(y.sin().sum(), (x, weight))
        for y in (actual, expected)))


def test_each_level_groups_the_points_of_a_coarser_cell():
    points = 3 * torch.randn(2, 200, 3)
    owners = torch.arange(400)
    for level, voxels in enumerate(ops.voxel_pyramid(points, 0.5, 3)):
        owners = voxels.owners[owners]
        cells = torch.cat([torch.arange(400)[:, None] // 200,
                           (points.flatten(0, 1) / 0.5 / 2**level).floor()], 1)
        assert torch.equal(owners[:, None] == owners,
                           (cells[:, None] == cells).all(-1))


def test_shapes_follow_the_eigenvectors_wherever_the_patch_lies():
    patch = torch.rand(1, 500, 3).double() * torch.tensor([0.6, 0.4, 0.03])
    tilt = torch.tensor([[0.8, 0, 0.6], [0, 1, 0], [-0.6, 0, 0.8]]).double()
    patch = patch @ tilt + 0.1
    values, axes = torch.linalg.eigh(patch[0].T.cov())
    for shift in (0, 3000):
        shape, = ops.voxel_pyramid(patch + shift, 1.0, 1)[0].shapes
        torch.testing.assert_close(
            shape[[0, 2, 7]].double(), torch.stack([
                values.sum().sqrt(), 3 * (values[0] + 1e-4).sqrt(),
                axes[2, 0]**2]), rtol=0.03, atol=0)


def test_heights_follow_a_slope_and_ignore_a_stray_below():
    xyz, classes = tile(0, width=80, density=4, slope=0.1)
    xyz -= xyz.min(0)
    truth = xyz[:, 2] - 0.1 * xyz[:, 0]
    xyz[0] = 30, 30, -40
    found = terrain.to_height(terrain.heights(xyz, 0.5))[:, 1] * 0.5
    inner = (np.abs(xyz[:, :2] - 40) < 30).all(1) & (xyz[:, 2] >= 0)
    for kind in (GROUND, BUILDING):
        assert np.abs(found - truth)[inner & (classes == kind)].max() < 0.4


def test_blocks_own_each_point_once_and_hold_its_surroundings():
    xy = np.random.default_rng(0).normal(0, 30, (5000, 2)).astype('f4')
    xy[7], xy[8] = np.nan, 1e5
    owned = []
    for rows, own in terrain.blocks(xy, 700, 0.5, 4):
        owned += rows[own].tolist()
        near = np.abs(xy[:, None] - xy[rows[own][:40]]).max(-1).min(1) < 1.5
        assert own.sum() <= 700 and set(np.flatnonzero(near)) <= set(rows)
    assert sorted(owned) == [i for i in range(5000) if i != 7]
