from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

from mmdas.datasets import StreamSampler
from mmdas.datasets.streams import STREAMS, Selection
from mmdas.tasks import OBJECTS

LABELS = np.array([0] * 90 + [1] * 8 + [2] * 2)


def keys(streams, batch=4, pseudo=(), rank=0, ranks=1, epoch=0, **options):
    sizes = dict(source=100, target=30)
    dataset = SimpleNamespace(sizes=sizes, size=sizes.get, streams=STREAMS,
                              task=OBJECTS,
                              stream_labels=dict(source=LABELS).get)
    sampler = StreamSampler(dataset, seed=3, **options)
    sampler.rank, sampler.world_size = rank, ranks
    sampler.set_streams(streams, batch,
                        dict(pseudo=Selection(np.array(pseudo))))
    sampler.set_epoch(epoch)
    drawn = list(sampler)
    assert len(drawn) == len(sampler)
    return drawn


@pytest.mark.parametrize('streams', [['source'], ['source', 'target']])
def test_an_epoch_ends_with_the_shorter_domain_in_whole_batches(streams):
    drawn = keys(streams)
    assert len(drawn) == 28 == len({key['source'].cloud for key in drawn})
    assert all(list(key) == streams for key in drawn)
    assert len({key['source'].seed for key in drawn}) == 28
    assert drawn == keys(streams) != keys(streams, epoch=1)


def test_ranks_take_equal_and_disjoint_shares():
    shares = [[key['target'] for key in keys(['target'], rank=rank, ranks=3)]
              for rank in range(3)]
    assert list(map(len, shares)) == [8] * 3
    assert len({draw.cloud for share in shares for draw in share}) == 24
    assert all(draw.label is None for draw in shares[0])


def test_a_fixed_epoch_cycles_and_even_draws_level_the_classes():
    drawn = keys(['source', 'target'], clouds_per_epoch=120, even=True)
    assert Counter(LABELS[key['source'].cloud]
                   for key in drawn) == {0: 40, 1: 40, 2: 40}
    assert set(Counter(key['target'].cloud for key in drawn).values()) == {4}


def test_only_chosen_clouds_come_with_their_pseudo_labels():
    drawn = keys(['pseudo'], pseudo=[-1, 2, -1, 0, 2])
    assert sorted((key['pseudo'].cloud, key['pseudo'].label)
                  for key in drawn) == [(1, 2), (3, 0), (4, 2)]


def test_a_short_selection_still_gives_each_rank_two_clouds():
    assert len(keys(['pseudo'], pseudo=[0, 1, 1], rank=3, ranks=4)) == 2


def test_a_selection_of_one_is_left_out():
    assert keys(['pseudo'], pseudo=[-1, 1], clouds_per_epoch=8) == []
    assert set(keys(['pseudo', 'source'], pseudo=[-1, 1])[0]) == {'source'}


def test_the_source_s_classes_are_drawn_in_their_turns():
    drawn = keys(['source', 'pseudo'], pseudo=[0, 1, 2] * 10, even=True,
                 clouds_per_epoch=120, turns=[1, 4, 1])
    assert Counter(LABELS[key['source'].cloud] for key in drawn) == {
        0: 20, 1: 80, 2: 20}
    assert set(Counter(int(key['pseudo'].label)
                       for key in drawn).values()) == {40}
