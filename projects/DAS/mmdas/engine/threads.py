"""Keep torch's threads from spinning while other programs want the cores.

GNU OpenMP's threads wait for each other by spinning, which is fastest on an
idle machine and can be fifty times slower on a busy one. They stop spinning
while there are more of them than cores, so spare teams that do nothing switch
that off. The work is still shared out as before, and so gives the same bits.
"""
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread

import torch

_TASKS = Path('/proc/self/task')
_LOOK, _HOLD = 0.25, 20.0  # Seconds.
_BUSY = 0.3  # The share of the time for which threads wait for a core.


def _waited() -> float:
    """Give the seconds that this process's threads have waited for a core."""
    total = 0
    for path in _TASKS.glob('*/schedstat'):
        with suppress(OSError):  # The thread has ended.
            total += int(path.read_text().split()[1])
    return total / 1e9


def _idle_team(done: Event) -> None:
    torch.zeros(1 << 18).add_(1)  # Its team lasts as long as this thread.
    done.wait(_HOLD)


def _watch(done: Event, count: int) -> None:
    while not done.is_set():
        before = _waited()
        if not done.wait(_LOOK) and _waited() - before > _BUSY * _LOOK:
            teams = [Thread(target=_idle_team, args=(done, ))
                     for _ in range(count)]
            for team in teams:
                team.start()
            for team in teams:
                team.join()


@contextmanager
def sharing_cores() -> Iterator[None]:
    """Watch for a busy machine, on Linux, while the block runs."""
    spare = torch.get_num_threads() - 1
    if not spare or not _TASKS.is_dir():
        yield
        return
    done = Event()
    count = min(3, max(1, len(os.sched_getaffinity(0)) // spare - 1))
    watcher = Thread(target=_watch, args=(done, count))
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
