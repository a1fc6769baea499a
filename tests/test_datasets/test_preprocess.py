import tracemalloc

import numpy as np
import pytest

from mmdas.datasets.cloud import Cloud
from mmdas.datasets.preprocess import (
    UP_AXES,
    farthest_rows,
    model_input,
    prepare,
)
from mmdas.datasets.sampling import fast_farthest_rows
from tests.common import shape


def assert_same(first, second):
    np.testing.assert_allclose(first.points, second.points, atol=1e-5)


def grid(side):
    """A cloud that is all ties."""
    return np.mgrid[1:side + 1, :side, :side // 2].reshape(3, -1).T * 1.0


@pytest.mark.parametrize(
    'cloud', [shape(2), shape(0, count=30),
              grid(10), grid(60)],
    ids=['plain', 'padded', 'gridded', 'thinned'])
def test_order_units_and_offset_do_not_matter(cloud):
    moved = np.random.default_rng(0).permutation(cloud) * 25.4 + [4e6, 5e5, 90]
    assert_same(prepare(moved, 64), prepare(cloud, 64))
    assert_same(
        prepare(cloud, 64, sample=fast_farthest_rows), prepare(cloud, 64))


def test_the_result_is_the_centred_scaled_rows_that_it_names():
    cloud = shape(2)
    out, centred = prepare(cloud, 32), cloud - cloud.mean(0)
    assert out.radius == pytest.approx(np.linalg.norm(centred, axis=1).max())
    np.testing.assert_allclose(out.points, centred[out.rows] / out.radius,
                               atol=1e-6)
    for i in range(1, 32):
        gaps = np.linalg.norm(cloud[:, None] - cloud[out.rows[:i]],
                              axis=2).min(1)
        assert gaps[out.rows[i]] > 0.998 * gaps.max()


def test_a_small_cloud_is_repeated_evenly():
    assert set(np.bincount(prepare(shape(2, count=30), 64).rows)) == {2, 3}


def test_blanks_strays_and_extra_columns_change_nothing():
    cloud = shape(2) + 3
    noise = [[np.nan] * 3] * 9 + [[0, 0, 0]] * 200 + [[9, 3, 3], [3, -400, 3],
                                                      [5, 5, 5]]
    messy = np.c_[np.r_[noise, cloud], np.ones(412)].reshape(4, 103, 4)
    out = prepare(messy, 64)
    assert_same(out, prepare(cloud, 64))
    assert out.rows.min() >= len(noise)


def test_a_long_thin_part_is_no_stray():
    pole = np.linspace([0, 0, 1], [0, 0, 2.5], 8)
    cloud = np.r_[shape(2, count=400), pole]
    assert prepare(cloud, 16).rows[0] == len(cloud) - 1


@pytest.mark.parametrize('up', [up for up in UP_AXES if up != 'none'])
def test_each_up_axis_is_turned_to_z_without_mirroring(up):
    direction = np.eye(3)['xyz'.index(up[-1])] * (-1 if '-' in up else 1)
    cloud = np.r_[np.random.default_rng(0).normal(0, .01, (20, 3)),
                  [direction]]
    top = prepare(cloud, 1, up, clean=False).points[0]
    np.testing.assert_allclose(top, [0, 0, 1], atol=0.02)
    assert np.linalg.det(UP_AXES[up]) == pytest.approx(1)


def test_sizes_are_kept_across_units():
    settings = dict(num_points=32, up='z', clean=True, normalize=True, size=2)
    cloud = shape(2)
    out = model_input(cloud * 1000, dict(settings, unit='mm'))
    np.testing.assert_allclose(
        out.points, (cloud - cloud.mean(0))[out.rows] / 2, atol=1e-6)


@pytest.mark.parametrize('cloud, cause', [
    (np.zeros((0, 3)), '0 valid points'),
    (np.full((50, 3), np.nan), '0 valid points'),
    (np.full((50, 3), 0.1), 'no extent'),
    (np.ones((50, 2)), r'\(50, 2\)'),
])
def test_what_is_no_cloud_is_refused(cloud, cause):
    with pytest.raises(ValueError, match=cause):
        prepare(cloud, 16)


@pytest.mark.parametrize('count', [9, 100, 333])
def test_the_compiled_sampling_breaks_ties_as_the_exported_one(count):
    xyz = np.random.default_rng(count).integers(-3, 4, (3, count)) / 4
    arguments = xyz, np.ones(count), min(count, 128)
    assert (fast_farthest_rows(*arguments) == farthest_rows(*arguments)).all()


def test_a_slice_of_a_cloud_costs_nothing_for_the_other_points():
    stack = Cloud(np.zeros((10**7, 3), np.float32))
    tracemalloc.start()
    assert len(stack.take(slice(5, 25))) == 20
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**5


def test_a_mask_of_another_length_is_refused():
    cloud = Cloud(np.arange(12.0).reshape(4, 3))
    mask = np.array([False, True, False, True])
    assert (cloud.take(mask).xyz == cloud.xyz[1::2]).all()
    with pytest.raises(IndexError):
        cloud.take(mask[:3])


def test_a_huge_cloud_is_prepared_in_little_memory_and_as_if_whole(
        monkeypatch):
    points = np.random.default_rng(0).random((2_000_000, 3), np.float32)
    tracemalloc.start()
    ready = prepare(points, 16, up='y')
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6.5 * points.nbytes
    monkeypatch.setattr('mmdas.datasets.preprocess._PART', len(points))
    for ours, whole in zip(ready, prepare(points, 16, up='y'), strict=True):
        assert np.array_equal(ours, whole)
