"""What the plan decides for domains whose differences are known."""
import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from mmdas.apis.pairs import pair_config
from mmdas.datasets.demo import write_demo
from mmdas.engine import HarmGuard
from mmdas.planning import Choices, Planner, Profile
from tests.common import REAL_DATA, needs_real_data, save, shape, y_up

KINDS = (1, 2, 3, 5)


def profile(change=lambda x, i: x, count=400, seed=0):
    """Forty pieces of furniture, each class of its own size."""
    clouds = [change(shape(KINDS[i % 4], seed + i, count) * 1.4**(i % 4), i)
              for i in range(40)]
    return Profile([(x - x.mean(0)).astype(np.float32) for x in clouds],
                   np.arange(40) % 4 * (not seed))


def plan(change, source=None, count=400, **chosen):
    return Planner(source or profile(), profile(change, count, 100),
                   Choices(**chosen)).for_objects()


def test_an_axis_and_a_unit_are_found_and_nothing_else_is_done():
    found = plan(lambda x, i: y_up(x) * 1000)
    assert found.source == dict(up='z', unit='m')
    assert found.target == dict(up='y', unit='mm')
    assert found.size and not found.scanner


def test_sizes_that_no_unit_explains_are_not_used_unless_asked_for():
    assert not plan(lambda x, i: x * 1.7**(i * 7 % 11)).size
    assert plan(lambda x, i: x * 1.7**(i * 7 % 11), keep_size=True).size


def test_tumbled_clouds_are_turned_to_their_own_axes():
    found = plan(lambda x, i: Rotation.random(None, i).apply(x))
    assert found.source['flat'] and found.target['flat']


def test_a_sparse_target_thins_the_source():
    found = plan(lambda x, i: x[:30 + i])
    assert 30 <= min(found.scanner['counts']) < max(found.scanner['counts'])
    assert max(found.scanner['counts']) < 70 and found.points == 64
    assert not plan(lambda x, i: x[:30 + i], thin=False).scanner


def test_the_class_that_fills_a_target_is_drawn_more():
    clouds = [shape(KINDS[i % 4 if i < 24 else 1], 100 + i, 400) * 1.4
              for i in range(120)]
    target = Profile([x - x.mean(0) for x in clouds], np.zeros(120, int))
    for mix, turns in (None, [1, 5, 1, 1]), (False, None):
        chosen = Choices(source_up='z', target_up='z', mix=mix)
        assert Planner(profile(), target, chosen).for_objects().turns == turns


def test_a_batch_of_one_flat_part_loses_its_table(tmp_path):
    cad, _ = write_demo(tmp_path, per_split=0)
    part = trimesh.load(cad / 'ring_large/ring_large.stl')
    for i in range(20):
        rng = np.random.default_rng(i)
        points = trimesh.sample.sample_surface(part, 3000, seed=i)[0]
        table = rng.uniform([-48, -48, -8], [48, 48, -8], (900, 3))
        seen = np.r_[points[points[:, 2] + points[:, 0] / 4 > -2],
                     table[np.hypot(*table.T[:2]) > 41]]
        save(tmp_path / f'batch/{i}.npy', rng.normal(seen, 0.3))
    found = pair_config(cad, tmp_path / 'batch', preset='small').decisions
    assert found.target.plane and 'elevation' in found.scanner


@needs_real_data
def test_furniture_of_arbitrary_size_stands_on_z():
    source, target = (REAL_DATA / 'objects' / x for x in ('shapenet', 'scan'))
    found = pair_config(source, target, preset='small').decisions
    assert found.source.up == found.target.up == 'z' and not found.size


@pytest.mark.parametrize('counts, kept', [
    ([50, 40, 60, 30], True),
    ([8, 8, 8, 8], False),
    ([200, 5, 3, 4], False),
    ([100, 100, 2, 0], False),
])
def test_self_training_needs_a_large_and_even_target(counts, kept):
    assert HarmGuard()(np.eye(4).repeat(counts, 0), 4).kept == kept
    assert not HarmGuard()(np.eye(4).repeat(counts, 0), 3).kept


@pytest.mark.parametrize('of_scans, kept', [(0.8, False), (0.95, True)])
def test_self_training_needs_a_gap_that_the_scanner_has_left(of_scans, kept):
    target, scans = (np.tile([[p, 1 - p], [1 - p, p]], (20, 1))
                     for p in (0.9, of_scans))
    assert HarmGuard()(target, 4, lambda: scans).kept == kept
