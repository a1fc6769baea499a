"""One run, killed 20 times in a row, ends as if nothing had happened."""
import json
import os
import random
import signal
from collections import defaultdict
from functools import partial
from statistics import median

import pytest

from tests.common import changed, weights

from . import traps
from .jobs import STEPS, Job, das

pytestmark = pytest.mark.faults
SEED = int(os.environ.get('MMDAS_FAULT_SEED', 0))


def moments(rng):
    """Draw 20 activities with their positions, in the order of the run."""
    boundary, end = 4 * STEPS, 10 * STEPS
    saves = range(2 * STEPS, end + 1, 2 * STEPS)
    training = [
        ('stage_file', boundary),
        *(('checkpoint', i) for i in rng.sample(saves, 3)),
        *(('relabelling', i) for i in (boundary, 7 * STEPS, 7 * STEPS)),
        *(('step', i) for i in rng.sample(range(boundary), 4)),
        *(('step', i) for i in rng.sample(range(boundary, end), 4)),
        *[('results', end)] * 2,
    ]
    return [*(('caching', i) for i in range(3)),
            *sorted(training, key=lambda moment: moment[1])]


def event_counts(path):
    counts = defaultdict(list)
    for activity, count in map(str.split, path.read_text().splitlines()):
        counts[activity].append(int(count))
    return counts


def outcome(folder):
    result = json.loads((folder / 'result.json').read_text())
    return result['metrics'], result['circles'], result['curves']['loss']


def assert_whole(folder, reference):
    """Check that each file which is there is the undisturbed run's."""
    for path in folder.glob('[!.]*.pth'):
        assert not changed(weights(path), weights(reference / path.name)), path
    if (table := folder / 'predictions.csv').exists():
        assert table.read_bytes() == (reference / table.name).read_bytes()
    if (folder / 'result.json').exists():
        assert outcome(folder) == outcome(reference)


@pytest.mark.parametrize('ranks', [1, 2])
def test_twenty_kills_change_no_bit(domains, start, tmp_path, ranks):
    reference, folder = tmp_path / 'reference', tmp_path / 'run'
    keep_all = {'default_hooks.checkpoint.max_keep_ckpts': -1}
    Job(das(domains, reference, ranks, keep_all), tmp_path / 'console',
        tmp_path / 'reference-cache', ranks,
        partial(traps.measure, tmp_path / 'events')).succeeds()
    counts = event_counts(tmp_path / 'events')
    rng = random.Random(SEED + ranks)
    command = [*das(domains, folder, ranks), '--resume']

    for activity, position in moments(rng):
        # Any rank may fill the cache, and only the first writes results.
        victim = (None if activity == 'caching' else rng.randrange(ranks)
                  if activity in ('step', 'relabelling') else 0)
        length = (counts[activity][position * ranks] if activity == 'step'
                  else median(counts[activity]))
        moment = activity, position, rng.uniform(0, length), victim
        print('SIGKILL at', moment)
        job = start(command, ranks=ranks,
                    trap=partial(traps.kill_during, *moment))
        # No launcher helps: the rank that is left has to notice.
        assert -signal.SIGKILL in job.exits(), job.output
        assert_whole(folder, reference)

    saved = (folder / 'epoch_10.pth').stat().st_mtime_ns
    start(command, ranks=ranks).succeeds()
    assert (folder / 'epoch_10.pth').stat().st_mtime_ns == saved
    assert_whole(folder, reference)
    assert {path.name for path in folder.glob('*.pth')} == {
        'epoch_8.pth', 'epoch_10.pth', 'phase1.pth', 'model.pth'}
    assert outcome(folder) == outcome(reference)
    assert not list(tmp_path.rglob('*partial*'))
