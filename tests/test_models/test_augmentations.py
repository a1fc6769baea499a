import pytest
import torch
from torch.testing import assert_close

from mmdas.models import View
from mmdas.models.augmentations import RandomCloudJitter, RandomCloudRotation


def test_rotation_about_z_is_rigid_and_uniform():
    points = torch.eye(3).expand(4000, 3, 3)
    turned = RandomCloudRotation()(View(points)).points
    assert_close(turned @ turned.mT, points)
    assert_close(turned[:, 2], points[:, 2])
    assert_close(turned.det(), torch.ones(4000))
    angles = torch.atan2(turned[:, 0, 1], turned[:, 0, 0])
    assert (angles.histc(8, -torch.pi, torch.pi) - 500).abs().max() < 80


def test_full_rotations_send_z_everywhere():
    turned = RandomCloudRotation(any_axis=True)(
        View(torch.eye(3).expand(4000, 3, 3))).points
    assert_close(turned.det(), torch.ones(4000))
    assert (turned[:, 2, 2].histc(8, -1, 1) - 500).abs().max() < 80


def test_jitter_is_clipped():
    noise = RandomCloudJitter()(View(torch.zeros(10, 500, 3))).points
    assert noise.abs().max() == pytest.approx(0.02)
    assert noise.abs().median() == pytest.approx(0.006745, rel=0.05)


def test_normals_stay_normal_and_colours_stay_as_they_are():
    tangents = torch.randn(5, 2, 3)
    normals = torch.linalg.cross(*tangents.split(1, 1)).repeat(1, 2, 1)
    colour = torch.rand(5, 2, 3)
    view = RandomCloudRotation(any_axis=True)(
        View(tangents, fields=dict(colour=colour, normals=normals))
    ).stretched(torch.rand(5, 1, 3) + 0.5)
    assert (view.points * view.fields['normals']).sum(-1).abs().max() < 1e-5
    assert view.fields['colour'].equal(colour)
