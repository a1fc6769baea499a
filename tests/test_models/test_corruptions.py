"""Each corruption's truth must say what was really done."""
import itertools
import math

import pytest
import torch
from torch.testing import assert_close

from mmdas.models import View
from mmdas.models import corruptions as c


def cell_of(point):
    x, y, z = (0 if v < -1 / 3 else 1 if v < 1 / 3 else 2 for v in point)
    return 9 * x + 3 * y + z


def cells(points):
    return torch.tensor([[cell_of(p) for p in cloud] for cloud in points])


CENTRES = torch.tensor([*itertools.product([-2 / 3, 0, 2 / 3], repeat=3)])


@pytest.fixture
def points():
    return torch.rand(6, 200, 3) * 2 - 1


def test_points_on_or_past_the_boundary_belong_to_the_outer_cells():
    corners = torch.tensor([[[1.0, 1, 1], [-1, -1, -1], [1.02, 0, -1.5]]])
    assert c.cell_ids(corners).tolist() == [[26, 0, 21]]


def test_cell_deformation_collapses_exactly_one_crowded_cell(points):
    out = c.CellDeformation(min_share=0.05)(View(points))
    mask, cell = out.truth['mask'], out.truth['cell']
    assert torch.equal(mask, cells(points) == cell[:, None])
    assert mask.sum(1).min() >= 10 and len(set(cell.tolist())) > 1
    assert torch.equal((out.points != points).any(-1), mask)
    assert torch.equal(out.truth['clean'], points)
    noise = (out.points - CENTRES[cell][:, None])[mask]
    assert noise.square().mean() == pytest.approx(0.001, rel=0.3)


def test_the_fullest_cell_is_taken_when_none_is_crowded(points):
    mask = c.CellDeformation(min_share=0.9)(View(points)).truth['mask']
    assert mask.sum(1).tolist() == [x.bincount().max() for x in cells(points)]


def test_ball_deformation_masks_a_ball_around_a_point(points):
    out = c.BallDeformation(radius=0.5)(View(points))
    for cloud, moved, mask in zip(points, out.points, out.truth['mask'],
                                  strict=True):
        (centre, *_), = torch.where(
            ((torch.cdist(cloud, cloud) <= 0.5) == mask).all(1))
        assert torch.equal(moved[~mask], cloud[~mask])
        assert (moved[mask] - moved[mask].mean(0)).abs().max() < 0.15
        assert (moved[mask].mean(0) - cloud[centre]).norm() < 0.5


def test_flattening_levels_one_coordinate_of_an_eighth(points):
    out = c.PatchFlattening()(View(points))
    for cloud, flat, mask in zip(points, out.points, out.truth['mask'],
                                 strict=True):
        (axis, ), = torch.where((flat != cloud).any(0))
        assert mask.sum() == 25 and torch.equal(flat[~mask], cloud[~mask])
        assert_close(flat[mask, axis], cloud[mask, axis].mean().expand(25))


def test_shuffled_cells_are_labelled_by_where_they_came_from(points):
    out = c.CellShuffle()(View(points))
    before, after = cells(points), cells(out.points)
    assert torch.equal(out.truth['cell'], before)
    assert_close(out.points - CENTRES[after], points - CENTRES[before])
    assert (before != after).float().mean() > 0.8
    for old, new in zip(before.tolist(), after.tolist(), strict=True):
        assert len({*zip(old, new, strict=True)}) == len({*old}) == len({*new})


def test_scaling_reports_its_factors(points):
    out = c.AxisScaling()(View(points))
    assert_close(out.points.std(1) / points.std(1), out.truth['factors'])
    assert 0.2 < (out.truth['factors'] - 1).abs().max() <= 0.5


def test_spacing_jitter_ignores_points_closer_than_its_floor():
    line = torch.tensor([0, 0.001, 0.5, 0.6])[:, None] * torch.eye(3)[0]
    points = line.expand(500, -1, -1)
    moved = (c.SpacingJitter()(View(points)).points - points).abs()
    assert_close(moved.amax((0, 2)), torch.tensor([0.5, 0.499, 0.1, 0.1]),
                 rtol=0.02, atol=0)


@pytest.mark.parametrize('share', [0.0, 0.3, 1.0])
def test_mixup_labels_each_part_by_its_cloud(points, share, monkeypatch):
    labels = torch.arange(6)
    points = points + 10 * labels[:, None, None]
    monkeypatch.setattr(torch, 'rand', lambda size: torch.tensor(share))
    out = c.PointMixup()(View(points, labels))
    origin, own = (out.points[..., 0] / 10).round().long(), round(share * 200)
    assert out.points.shape == points.shape
    assert out.truth['share'] == pytest.approx(share)
    assert (origin[:, :own] == labels[:, None]).all()
    assert (origin[:, own:] == out.truth['partner_labels'][:, None]).all()
    parts = c.PointMixup()(View(points, (points[..., 1] * 3).long()))
    assert torch.equal(parts.labels, (parts.points[..., 1] * 3).long())


def test_rotation_labels_undo_the_rotations(points):
    out = c.RotationMixup()(View(points))
    first = round(float(out.truth['share']) * 200)
    assert 0 < first < 200 and out.truth['turns'].diff().any()
    for cloud, mixed, (a, b) in zip(points, out.points, out.truth['turns'],
                                    strict=True):
        about_x = torch.tensor([[0.0, 0, 0], [0, 0, -1], [0, 1, 0]])
        about_y = torch.tensor([[0.0, 0, 1], [0, 0, 0], [-1, 0, 0]])
        back = torch.cat([
            mixed[:first] @ (about_x * a * math.pi / 2).matrix_exp(),
            mixed[first:] @ (about_y * b * math.pi / 2).matrix_exp()])
        assert (back[:, None] - cloud).norm(dim=-1).amin(1).max() < 1e-4


@pytest.mark.parametrize('farthest', [True, False])
def test_subsampling_keeps_81_percent(points, farthest):
    out = c.Subsampling(farthest=farthest)(View(points, points[..., 0]))
    assert out.points[0].unique(dim=0).shape == (162, 3)
    assert torch.equal(out.labels, out.points[..., 0])
