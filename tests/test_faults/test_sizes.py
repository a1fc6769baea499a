"""Sizes that need processes of their own: ranks, memory caps and costs."""
import json
import re
from functools import partial

import h5py
import pytest

from mmdas.datasets.synthetic import CLASSES
from tests.common import changed, save, shape, weights
from tests.test_datasets.test_readers import COUNTS, inflate, write

from . import traps
from .jobs import das

pytestmark = pytest.mark.faults
SHORT = {'stages.phase1.epochs': 1, 'stages.phase2.epochs': [1]}


def write_pair(root, clouds, points=60):
    """Write so many files for each domain; the source has two classes."""
    for i in range(clouds):
        save(root / f'cad/{CLASSES[i % 2]}/{i}.npy', shape(i % 2, i, points))
        save(root / f'scans/{i}.npy', shape(i % 2, clouds + i, points))
    return root / 'cad', root / 'scans'


def test_domains_smaller_than_the_number_of_ranks(start, tmp_path):
    pair, folder = write_pair(tmp_path, 2), tmp_path / 'run'
    save(pair[0] / f'{CLASSES[0]}/val/0.npy', shape(0, 9))
    start(das(pair, folder, 3, SHORT), ranks=3).succeeds()
    result = json.loads((folder / 'result.json').read_text())
    assert result['clouds'] == dict(source=2, target=2, predicted=2)
    assert sum(result['circles'][0]['counts']) == 2
    assert len(result['curves']['val/accuracy/top1']) == 1


def test_ranks_pass_a_circle_that_selects_nothing(domains, start, tmp_path):
    folder = tmp_path / 'run'
    job = start(das(domains, folder, 2, SHORT | {
        'stages.phase2.selector.threshold': 1.0,
        'stages.phase2.selector.min_ratio': 0}), ranks=2).succeeds()
    assert 'too few to learn from' in job.output
    keys = changed(weights(folder / 'phase1.pth'),
                   weights(folder / 'model.pth'))
    assert all(key.endswith('.switch') for key in keys)


def test_a_billion_points_are_refused_under_a_memory_cap(start, tmp_path):
    folder = tmp_path / 'claims'
    folder.mkdir()
    for i, (name, old, new) in enumerate(COUNTS):
        path = write(folder / name)
        inflate(path.rename(folder / f'{i}-{name}'), old, new, 10**9)
    with h5py.File(folder / 'cloud.h5', 'w') as file:
        file.create_dataset('points', (10**9, 3), 'f4', chunks=True)
    # Such a cloud takes 12 GB.
    output = start(['data', 'check', folder],
                   trap=partial(traps.cap_memory, 2**30)).refusal()
    for path in folder.iterdir():
        # Not merely 'damaged', as a failed allocation would be called.
        assert re.search(f'{re.escape(str(path))}: .*declares', output)


@pytest.mark.parametrize('usual, tenfold', [
    ((300, 256), (3000, 256)),
    ((6, 100_000), (6, 1_000_000)),
], ids=['clouds', 'points'])
def test_ten_times_the_data_cost_at_most_ten_times_as_much(
        start, tmp_path, usual, tenfold):
    def cost(name, size):
        root = tmp_path / name
        start(das(write_pair(root, *size), root / 'run', options=SHORT),
              trap=partial(traps.record_cost, root / 'cost')).succeeds()
        print(size, 'takes seconds and bytes:', (root / 'cost').read_text())
        return map(float, (root / 'cost').read_text().split())

    for small, large in zip(cost('usual', usual), cost('tenfold', tenfold),
                            strict=True):
        assert large <= 10 * small
