"""The virtual scanner and the cleaning, on shapes with obvious answers."""
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from mmdas.datasets.cloud import Cloud
from mmdas.datasets.preprocess import prepare
from mmdas.datasets.scanner import VirtualScanner


def ball(count, seed=0):
    points = np.random.default_rng(seed).normal(size=(count, 3))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def box(count, sides=(1, 0.6, 0.3)):
    points = ball(count)
    return points / np.abs(points).max(1, keepdims=True) * sides


def scan(points, seed, **options):
    cloud = Cloud(points, dict(row=np.arange(len(points))))
    return VirtualScanner(**options)(cloud, np.random.default_rng(seed))


@pytest.mark.parametrize('seed', range(4))
def test_a_sensor_above_a_ball_sees_its_top(seed):
    points = ball(8000)
    rows = scan(points, seed, elevation=(90, 90)).fields['row']
    assert len(rows) > 300 and points[rows, 2].min() > -0.2


@pytest.mark.parametrize('seed', range(4))
def test_a_dropped_box_rests_on_a_face(seed):
    height = np.ptp(scan(box(4000), seed, pose='resting').xyz[:, 2])
    assert np.abs(height - np.array([2, 1.2, 0.6])).min() < 0.08


def test_scans_have_the_target_s_numbers_of_points():
    counts = [len(scan(ball(500), i, counts=[20, 40, 90])) for i in range(99)]
    assert 20 <= min(counts) < 25 and 80 < max(counts) <= 90
    assert 33 < np.median(counts) < 50


def test_a_tilted_table_goes_and_gives_the_up_axis():
    table = np.random.default_rng(1).uniform(-1.6, 1.6, (2000, 3))
    table[:, 2] *= 0.003
    turn = Rotation.from_rotvec([0.9, 0.4, 0]).as_matrix()
    scene = np.r_[box(2000) + [0, 0, 0.3], table] @ turn.T
    ready = prepare(scene, 256, plane=True)
    assert ready.rows.max() < 2000
    np.testing.assert_allclose(ready.turn[2], turn[:, 2], atol=0.01)


def test_mask_bleed_goes_and_the_object_stays():
    scene = np.r_[ball(3000), 0.2 * ball(300) + [0, 0, 2.5]]
    assert prepare(scene, 256).rows.max() >= 3000
    assert prepare(scene, 256, bleed=True).total == 3000


def test_principal_axes_forget_the_pose():
    points = box(2000)
    points = points[points @ [1, 1, 3] > 0]
    turned = Rotation.from_rotvec([1, 2, 3]).apply(points)
    np.testing.assert_allclose(*(prepare(x, 64, flat=True).points
                                 for x in (points, turned)), atol=1e-5)


@pytest.mark.parametrize('lift, kept', [(0.5, 0.5), (-3, 0), (900, 0)])
def test_a_height_is_kept_if_it_can_be_one_above_the_ground(lift, kept):
    ready = prepare(box(500) + [70, 0, 0.3 + lift], 500, ground=True)
    heights = ready.points[:, 2] * ready.radius
    assert [heights.min(), heights.max()] == pytest.approx([kept, kept + 0.6],
                                                           abs=1e-5)


def test_edges_get_more_of_the_points():
    plate = np.random.default_rng(0).uniform(-1, 1, (4000, 3)) * [1, 1, 0]
    even, keen = (
        (np.abs(plate[prepare(plate, 128, edges=on).rows]).max(1) > 0.9).mean()
        for on in (False, True))
    assert keen > even + 0.15
