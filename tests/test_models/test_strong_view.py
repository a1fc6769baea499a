import pytest
import torch
import torch.nn.functional as F
from scipy.sparse.csgraph import dijkstra
from torch.testing import assert_close

from mmdas import ops
from mmdas.models import View, poses
from mmdas.models.strong_view import StrongView


def numbered(clouds=40, count=200):
    """Spheres whose points are labelled with their own row."""
    points = 3 * F.normalize(torch.randn(clouds, count, 3), dim=-1) + 5
    return View(points, torch.arange(count).repeat(clouds, 1))


def origins(before, after):
    return torch.stack([x[rows] for x, rows in zip(
        before.points, after.labels, strict=True)])


def test_the_centre_and_the_radius_stay():
    before = numbered()
    old, new = before.points, StrongView(bend=1, swing=1)(before).points
    assert_close(new.mean(1), old.mean(1))
    assert_close(*((x - x.mean(1, True)).norm(dim=-1).amax(1)
                   for x in (new, old)))


def test_with_no_strength_each_point_keeps_its_place_and_label():
    before = numbered()
    after = StrongView(cut=0, stretch=0, noise=0)(before)
    assert after.labels.sort().values.equal(before.labels)
    assert_close(after.points, origins(before, after))


def test_a_cut_takes_one_side_and_no_more_than_its_share():
    before = numbered()
    after = StrongView(cut=0.4)(before)
    kept = F.one_hot(after.labels, 200).any(1)
    shares = kept.float().mean(1)
    assert 0.6 <= shares.min() < 0.65 and shares.max() > 0.95
    for points, mine in zip(before.points - 5, kept, strict=True):
        # A cap of up to 40% of a sphere has its middle far from the centre.
        assert mine.all() or points[~mine].mean(0).norm() > 1.4


def test_stretching_scales_each_axis_within_its_limits():
    before = numbered()
    after = StrongView(cut=0, stretch=0.2, noise=0)(before)
    old, new = (x - x.mean(1, True)
                for x in (origins(before, after), after.points))
    factors = new.std(1) / old.std(1)
    assert_close(new, old * factors[:, None], atol=1e-4, rtol=0)
    assert 1.3 < (factors.amax(1) / factors.amin(1)).max() <= 1.2 / 0.8


def test_bending_moves_points_but_keeps_neighbours_together():
    before = numbered()
    before.points[..., :2] *= 0.3
    after = StrongView(cut=0, bend=0.8, stretch=0, noise=0)(before)
    old = origins(before, after)
    near = torch.cdist(old, old).topk(2, largest=False)
    gaps = torch.cdist(after.points, after.points).gather(2, near.indices)
    assert (after.points - old).norm(dim=-1).amax(1).median() > 0.2
    assert (gaps / near.values)[..., 1].median() == pytest.approx(1, abs=0.1)


def test_a_tilt_is_rigid_and_within_its_limit():
    axes = poses.tilt(View(torch.eye(3).repeat(500, 1, 1)), 0.5).points
    assert_close(axes @ axes.mT, torch.eye(3).expand_as(axes))
    assert 0.45 < axes[:, 2, 2].min().acos() <= 0.5
    before = numbered()
    after = StrongView(cut=0, tilt=0.5, stretch=0, noise=0)(before)
    assert (after.points - origins(before, after)).abs().max() > 1


def test_path_lengths_are_dijkstra_s():
    points = torch.rand(1, 400, 3).double()
    gaps = torch.cdist(points[0], points[0])
    steps = gaps * (gaps.argsort(1).argsort(1) < 8)
    expected = torch.from_numpy(dijkstra(steps.T.numpy(), indices=[3, 7])).T
    actual = ops.path_lengths(points, torch.tensor([[3, 7]]), k=8)
    assert_close(actual[0], expected)


def test_a_swing_parts_two_legs_that_stand_side_by_side():
    height = torch.linspace(-0.95, 0.95, 60)
    legs = torch.cat([torch.stack([0 * height + x, 0 * height, height], 1)
                      for x in (-0.1, 0.1)])
    posed = poses.swing(View(legs.repeat(50, 1, 1)), 1.5).points
    assert (posed[:, 0] - posed[:, 60]).norm(dim=-1).median() > 0.3
    steps = posed.view(50, 2, 60, 3).diff(dim=2).norm(dim=-1)
    assert steps.median() == pytest.approx(1.9 / 59, rel=0.02)


def test_a_cloud_of_one_repeated_point_stays_finite():
    view = StrongView(bend=1, swing=1)(View(torch.ones(2, 8, 3)))
    assert view.points.isfinite().all()
