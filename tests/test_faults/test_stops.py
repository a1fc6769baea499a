"""Signals, and ranks that die."""
import contextlib
import os
import signal
import subprocess
import sys
from functools import partial

import pytest

from tests.common import ROOT, changed, free_port, weights

from . import traps
from .jobs import PATIENCE, alive, children, das, kill, wait_until

pytestmark = pytest.mark.faults
WORKERS = {'train_dataloader.num_workers': 2,
           'train_dataloader.persistent_workers': True}
HINT = 'Add --resume to the same command'


def paused(start, command, flag, **options):
    """Start a job, and wait until it stands still in its third epoch."""
    return start(command, trap=partial(traps.pause, 'step', 5, flag,
                                       **options)).reach(flag)


@pytest.mark.parametrize('send, number', [
    (os.killpg, signal.SIGINT),  # As a terminal does on Ctrl-C.
    (os.killpg, signal.SIGTERM),  # As Slurm does.
    (os.kill, signal.SIGTERM),
], ids=['ctrl-c', 'sigterm-to-all', 'sigterm'])
def test_a_signal_leaves_no_worker_and_says_how_to_resume(
        domains, start, tmp_path, send, number):
    job = paused(start, das(domains, tmp_path / 'run', options=WORKERS),
                 tmp_path / 'paused')
    workers = children(job.pids[0])
    assert len(workers) == 2
    send(job.pids[0], number)
    assert job.exits() == [130]
    assert job.output.count(HINT) == 1 and 'Traceback' not in job.output
    wait_until(lambda: not alive(workers))


def test_a_swallowed_interrupt_still_ends_the_run(domains, start, tmp_path):
    job = paused(start, das(domains, tmp_path / 'run'), tmp_path / 'paused',
                 stubborn=True)
    os.kill(job.pids[0], signal.SIGINT)
    assert job.exits() == [130] and job.output.count(HINT) == 1


def test_a_killed_run_s_workers_do_not_keep_its_folder(
        domains, undisturbed, start, tmp_path):
    command = das(domains, tmp_path / 'run', options=WORKERS)
    job = paused(start, command, tmp_path / 'paused')
    workers = children(job.pids[0])
    try:
        for worker in workers:  # They take seconds to miss their parent.
            os.kill(worker, signal.SIGSTOP)
        kill(job.pids)
        job.exits()
        start([*command, '--resume']).succeeds()
        for worker in alive(workers):
            os.kill(worker, signal.SIGCONT)
        wait_until(lambda: not alive(workers))
    finally:
        kill(workers)
    assert not changed(weights(tmp_path / 'run/model.pth'),
                       weights(undisturbed / 'model.pth'))


@pytest.mark.parametrize('victim, activity', [(0, 'step'), (1, 'relabelling')])
def test_when_a_rank_dies_the_others_exit(domains, start, tmp_path, victim,
                                          activity):
    job = start(das(domains, tmp_path / 'run', 3), ranks=3,
                trap=partial(traps.kill_during, activity, 1, 100, victim))
    statuses = job.exits()
    assert statuses.pop(victim) == -signal.SIGKILL and all(statuses)
    assert not (tmp_path / 'run/result.json').exists()


@contextlib.contextmanager
def launched(domains, folder):
    """Start an endless run through the script; give it and its ranks."""
    _, config, *_ = das(domains, folder, 2, {'stages.phase1.epochs': 9999})
    env = dict(os.environ, PYTHON=sys.executable, PORT=free_port(),
               CUDA_VISIBLE_DEVICES='')
    with open(folder.with_suffix('.txt'), 'w') as console, subprocess.Popen(
            [ROOT / 'tools/dist_train.sh', config, '2', '--work-dir', folder],
            env=env, stdout=console, stderr=console) as launcher:
        ranks = []
        try:
            wait_until(lambda: launcher.poll() is not None
                       or (folder / 'last_checkpoint').exists())
            ranks = children(launcher.pid)
            assert len(ranks) == 2
            yield launcher, ranks
        finally:
            kill([*ranks, *children(launcher.pid)])
            launcher.kill()


@pytest.mark.parametrize('number', [signal.SIGINT, signal.SIGKILL],
                         ids=['ctrl-c', 'sigkill'])
def test_the_ranks_end_with_their_launcher(domains, tmp_path, number):
    with launched(domains, tmp_path / 'run') as (launcher, ranks):
        launcher.send_signal(number)
        assert launcher.wait(PATIENCE)
        wait_until(lambda: not alive(ranks))
    assert HINT in (tmp_path / 'run.txt').read_text()
