"""A disk that fills up, and runs that share one."""
from functools import partial

import pytest

from tests.common import changed, weights

from . import traps
from .jobs import STEPS, das

pytestmark = pytest.mark.faults


def assert_same_model(*folders):
    assert not changed(*(weights(folder / 'model.pth') for folder in folders))


@pytest.mark.parametrize('activity, epoch, last', [
    ('checkpoint', 6, 4), ('step', 7, 6), ('results', 10, 10)])
def test_a_full_disk_leaves_the_last_checkpoint(
        domains, undisturbed, start, tmp_path, activity, epoch, last):
    folder = tmp_path / 'run'
    command = [*das(domains, folder, options={
        'default_hooks.checkpoint.max_keep_ckpts': 1,
        'default_hooks.logger.interval': 1}), '--resume']
    output = start(command, trap=partial(
        traps.fill_disk, activity, epoch * STEPS)).refusal()
    assert 'Make room on the disk. Add --resume' in output
    assert weights(folder / f'epoch_{last}.pth')
    assert not list(folder.glob('.partial*'))

    config = (folder / 'config.py').read_bytes()
    assert 'Make room' in start(command, trap=traps.fill_disk).refusal()
    assert (folder / 'config.py').read_bytes() == config
    start(command).succeeds()
    assert_same_model(folder, undisturbed)


def test_a_full_cache_says_so_and_keeps_nothing(domains, start, tmp_path):
    job = start(das(domains, tmp_path / 'run'), trap=traps.fill_disk)
    assert 'Set MMDAS_CACHE' in job.refusal()
    assert not list(tmp_path.glob('cache/*/*/*'))


def test_two_runs_share_a_cache(domains, undisturbed, start, tmp_path):
    flag, asking = tmp_path / 'paused', tmp_path / 'asking'
    first = start(das(domains, tmp_path / 'a'),
                  trap=partial(traps.pause, 'caching', 0, flag)).reach(flag)
    # The first run has begun to fill the store that the second wants.
    second = start(das(domains, tmp_path / 'b'), trap=partial(
        traps.announce_store, asking)).reach(asking)
    flag.unlink()
    for job, name in ((first, 'a'), (second, 'b')):
        job.succeeds()
        assert_same_model(tmp_path / name, undisturbed)


def test_a_running_job_keeps_others_out_of_its_folder(
        domains, undisturbed, start, tmp_path):
    command, flag = das(domains, tmp_path / 'run'), tmp_path / 'paused'
    first = start(command,
                  trap=partial(traps.pause, 'step', 5, flag)).reach(flag)
    for extra in ([], ['--resume']):
        assert 'Another run is using' in start([*command, *extra]).refusal()
    flag.unlink()
    first.succeeds()
    assert_same_model(tmp_path / 'run', undisturbed)
