from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from mmdas.datasets import (
    RandomCloudJitter,
    RandomCloudRotation,
    StreamSampler,
)

LABELS = np.array([0] * 90 + [1] * 8 + [2] * 2)


def keys(streams, batch=4, pseudo=(), rank=0, ranks=1, epoch=0, **options):
    dataset = SimpleNamespace(sizes=dict(source=100, target=30),
                              stream_labels=lambda stream: LABELS)
    sampler = StreamSampler(dataset, seed=3, **options)
    sampler.rank, sampler.world_size = rank, ranks
    sampler.set_streams(streams, batch, np.array(pseudo))
    sampler.set_epoch(epoch)
    drawn = list(sampler)
    assert len(drawn) == len(sampler)
    return drawn


@pytest.mark.parametrize('streams', [['source'], ['source', 'target']])
def test_an_epoch_ends_with_the_shorter_domain_in_whole_batches(streams):
    drawn = keys(streams)
    assert len(drawn) == 28 == len({key['source'][0] for key in drawn})
    assert all(list(key) == streams for key in drawn)
    assert all(LABELS[i] == label for i, label in (k['source'] for k in drawn))
    assert drawn == keys(streams) != keys(streams, epoch=1)


def test_ranks_take_equal_and_disjoint_shares():
    shares = [[key['target'] for key in keys(['target'], rank=rank, ranks=3)]
              for rank in range(3)]
    assert list(map(len, shares)) == [8] * 3 and len(set(sum(shares,
                                                             []))) == 24
    assert all(label is None for _, label in shares[0])


def test_a_fixed_epoch_cycles_and_even_draws_level_the_classes():
    drawn = keys(['source', 'target'], clouds_per_epoch=120, even=True)
    assert Counter(key['source'][1] for key in drawn) == {0: 40, 1: 40, 2: 40}
    assert set(Counter(key['target'][0] for key in drawn).values()) == {4}


def test_only_chosen_clouds_come_with_their_pseudo_labels():
    drawn = keys(['pseudo'], pseudo=[-1, 2, -1, 0, 2])
    assert sorted(key['pseudo'] for key in drawn) == [(1, 2), (3, 0), (4, 2)]


def test_a_short_selection_still_gives_each_rank_two_clouds():
    assert len(keys(['pseudo'], pseudo=[0, 1, 1], rank=3, ranks=4)) == 2


def test_a_selection_of_one_is_left_out():
    assert keys(['pseudo'], pseudo=[-1, 1], clouds_per_epoch=8) == []
    assert set(keys(['pseudo', 'source'], pseudo=[-1, 1])[0]) == {'source'}


def test_rotation_about_z_is_rigid_and_uniform():
    points = torch.eye(3).expand(4000, 3, 3)
    turned = RandomCloudRotation()(points)
    assert_close(turned @ turned.mT, points)
    assert_close(turned[:, 2], points[:, 2])
    assert_close(turned.det(), torch.ones(4000))
    angles = torch.atan2(turned[:, 0, 1], turned[:, 0, 0])
    assert (angles.histc(8, -torch.pi, torch.pi) - 500).abs().max() < 80


def test_full_rotations_send_z_everywhere():
    turned = RandomCloudRotation(any_axis=True)(
        torch.eye(3).expand(4000, 3, 3))
    assert_close(turned.det(), torch.ones(4000))
    assert (turned[:, 2, 2].histc(8, -1, 1) - 500).abs().max() < 80


def test_jitter_is_clipped():
    noise = RandomCloudJitter()(torch.zeros(10, 500, 3))
    assert noise.abs().max() == pytest.approx(0.02)
    assert noise.abs().median() == pytest.approx(0.006745, rel=0.05)
