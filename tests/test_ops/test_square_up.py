import itertools

import pytest
import torch
from scipy.spatial.transform import Rotation
from torch.testing import assert_close

from mmdas import ops


def square_up(points):
    return points @ ops.own_heading(points)


def sofa():
    """A long seat along x with its back at +y, and one arm, at +x."""
    seat, back, arm = torch.rand(3, 300, 3, dtype=torch.float64)
    return torch.cat([
        seat * seat.new_tensor([2, 1, 0.4]),
        back * back.new_tensor([2, 0.1, 1]) + back.new_tensor([0, 0.9, 0]),
        arm * arm.new_tensor([0.1, 1, 0.6]) + arm.new_tensor([1.9, 0, 0])
    ])


def turned(cloud, degrees):
    turns = Rotation.from_euler('z', [[d] for d in degrees], degrees=True)
    return cloud @ torch.from_numpy(turns.as_matrix()).mT


def headings(cloud, results):
    """Give the angle, in degrees, by which each result is a turned cloud."""
    ratio = (torch.view_as_complex(results[..., :2].contiguous()) /
             torch.view_as_complex(cloud[:, :2].contiguous()))
    assert_close(ratio, (ratio / ratio.abs())[:, :1].expand_as(ratio))
    assert_close(results[..., 2], cloud[:, 2].expand(len(results), -1))
    return ratio[:, 0].angle().rad2deg()


@pytest.mark.parametrize('size', [1e-3, 1, 1e3])
def test_a_sofa_is_turned_back_from_any_heading(size):
    cloud = sofa() * size
    results = square_up(turned(cloud, range(0, 360, 7)))
    assert headings(cloud, results).abs().max() < 5


def test_a_mirror_image_stays_one():
    cloud = sofa() * torch.tensor([-1, 1, 1])
    results = square_up(turned(cloud, range(0, 360, 50)))
    assert headings(cloud, results).abs().max() < 5


def test_a_square_box_is_aligned_by_its_walls():
    side = torch.linspace(-1, 1, 8, dtype=torch.float64)
    box = torch.tensor(list(itertools.product(side, side, side)))
    angles = headings(box, square_up(turned(box, range(0, 90, 11))))
    assert ((angles + 45) % 90 - 45).abs().max() < 2


def test_a_single_spot_stays_finite():
    assert_close(square_up(torch.ones(2, 8, 3))[..., :2].square().sum(-1),
                 torch.full((2, 8), 2.0))
