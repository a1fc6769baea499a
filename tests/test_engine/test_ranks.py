"""What only several processes show, on two ranks of the CPU."""
import json
import sys

import pytest

from tests.common import ROOT, free_port, run


@pytest.fixture(scope='module')
def seen(domains, tmp_path_factory):
    folder = tmp_path_factory.mktemp('ranks')
    run(sys.executable, '-m', 'torch.distributed.run', '--nproc_per_node=2',
        f'--master_port={free_port()}', '-m', 'tests.test_engine.two_ranks',
        *domains, folder, cwd=ROOT, CUDA_VISIBLE_DEVICES='')
    return [json.loads((folder / f'{rank}.json').read_text())
            for rank in (0, 1)]


def test_norms_that_wrapping_replaces_stay_frozen(seen):
    first, last = seen[0]['learning_norms'][0], seen[0]['learning_norms'][-1]
    assert first and not last


def test_ranks_that_would_differ_follow_rank_0(seen):
    assert seen[0]['circles'] == seen[1]['circles']
    assert sum(seen[1]['circles'][0]['counts']) == 48


def test_an_idle_objective_s_head_is_frozen(seen):
    assert seen[0]['idle_is_trainable'] is False


def test_a_gather_sends_little_more_than_the_numbers(seen):
    assert 1 < seen[0]['bytes_sent'] / seen[0]['bytes_needed'] < 2
