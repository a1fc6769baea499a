"""Run the `mmdas` command in forked processes, and watch them end."""
import contextlib
import multiprocessing
import os
import signal
import time
from pathlib import Path

import torch

from mmdas.apis.pairs import pair_config
from mmdas_command import main
from tests.common import SELECT_ALL, TINY, free_port, words

PATIENCE = 120  # Seconds after which a wait counts as a hang.
STEPS = 2  # In each epoch.
OPTIONS = TINY | SELECT_ALL | {
    'stages.phase1.epochs': 4,
    'stages.phase2.epochs': [3, 3],
    'default_hooks.checkpoint.interval': 2,
    'default_hooks.checkpoint.max_keep_ckpts': 2,
}
_FORKS = multiprocessing.get_context('forkserver')
_FORKS.set_forkserver_preload(['tests.test_faults.preload'])


def das(domains, folder, ranks=1, options=None):
    """Give the command of a tiny DAS run; several ranks need a config."""
    options = OPTIONS | {
        'train_dataloader.sampler.clouds_per_epoch': 6 * STEPS * ranks
    } | (options or {})
    if ranks == 1:
        return ['adapt', *domains, '--method', 'das', '--preset', 'small',
                '--source-up', 'z', '--target-up', 'z', '--work-dir', folder,
                *words(options)]
    config = folder.with_suffix('.py')
    pair_config(*domains, 'das', 'small', source_up='z', target_up='z',
                cfg_options=options).dump(str(config))
    return ['train', config, '--work-dir', folder, '--launcher', 'pytorch']


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, 'waited in vain'
        time.sleep(0.05)


def _parent(pid):
    """Give a living process's parent; None if it has ended."""
    with contextlib.suppress(OSError):
        stat = Path(f'/proc/{pid}/stat').read_text()
        state, parent = stat.rpartition(')')[2].split()[:2]
        return None if state in 'ZX' else int(parent)


def alive(pids):
    return [pid for pid in pids if _parent(pid) is not None]


def children(pid):
    pids = (int(path.name) for path in Path('/proc').glob('[0-9]*'))
    return [child for child in pids if _parent(child) == pid]


def kill(pids):
    for pid in alive(pids):
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def _child(command, env, console, trap):
    os.setsid()
    os.environ.update(env)
    torch.set_num_threads(1)
    multiprocessing.set_start_method('fork', force=True)
    with open(console, 'wb') as file:
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
    if trap:
        trap()
    main(list(map(str, command)))


class Job:
    """A command on some ranks, with no launcher to clear up after them.

    Each rank first calls `trap`, which lays a fault in its way.
    """

    def __init__(self, command, console, cache, ranks=1, trap=None):
        env = dict(MMDAS_CACHE=str(cache), CUDA_VISIBLE_DEVICES='',
                   MASTER_ADDR='127.0.0.1', MASTER_PORT=free_port(),
                   WORLD_SIZE=str(ranks))
        self.consoles = [Path(f'{console}-{i}.txt') for i in range(ranks)]
        self.processes = [
            _FORKS.Process(target=_child, args=(
                command, dict(env, RANK=str(i), LOCAL_RANK=str(i)), path,
                trap)) for i, path in enumerate(self.consoles)
        ]
        for process in self.processes:
            process.start()
        self.pids = [process.pid for process in self.processes]

    @property
    def output(self):
        return ''.join(path.read_text() for path in self.consoles)

    def reach(self, path):
        """Wait until the running job has made a file."""
        wait_until(lambda: path.exists() or alive(self.pids) != self.pids)
        assert path.exists(), self.output
        return self

    def exits(self):
        """Wait for all ranks to end, and give their exit statuses."""
        for process in self.processes:
            process.join(PATIENCE)
            assert process.exitcode is not None, f'it hangs:\n{self.output}'
        return [process.exitcode for process in self.processes]

    def succeeds(self):
        assert not any(self.exits()), self.output
        return self

    def refusal(self):
        """Give the output of a job that must fail without a traceback."""
        assert set(self.exits()) == {1}, self.output
        assert 'Traceback' not in self.output, self.output
        return self.output

    def kill(self):
        for process in self.processes:
            if process.is_alive():
                kill([*children(process.pid), process.pid])
                process.join()
