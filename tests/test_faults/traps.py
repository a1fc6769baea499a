"""Faults that a job's process lays for itself before it runs its command."""
import functools
import os
import resource
import signal
import sys
import time
from importlib import import_module
from pathlib import Path

from mmengine.runner import EpochBasedTrainLoop

from mmdas import cli
from mmdas.datasets import cache, domain, store
from mmdas.engine import SelfPacedPseudoLabelHook, checkpoint_hook

ACTIVITIES = dict(
    caching=(store, '_write'),
    step=(EpochBasedTrainLoop, 'run_iter'),
    relabelling=(SelfPacedPseudoLabelHook, '_select'),
    checkpoint=(checkpoint_hook.AtomicBackend, 'put'),
    stage_file=(checkpoint_hook, 'save_model'),
    results=(import_module('mmdas.apis.train'), 'finish'))


def _wrap(owner, name, wrapper):
    """Replace a function by `wrapper(call)`, which is to make the call."""
    original = getattr(owner, name)
    setattr(owner, name, lambda *args, **kwargs: wrapper(
        functools.partial(original, *args, **kwargs)))


def _from(activity, position, wrapper):
    """Wrap an activity once so many steps, or stores, are finished."""
    loops = []
    _wrap(EpochBasedTrainLoop, 'run',
          lambda call: loops.append(call.args[0]) or call())

    def finished():
        return loops[0].iter if loops else sum(
            path.parent.name != 'partial'
            for path in cache.cache_root().glob('*/*/index.json'))

    _wrap(*ACTIVITIES[activity],
          lambda call: wrapper(call) if finished() >= position else call())


def _counted(call, on_event):
    """Make a call, reporting each call and return within it by number."""
    count = 0

    def profile(*_):
        nonlocal count
        count += 1
        on_event(count)

    sys.setprofile(profile)
    try:
        return call(), count
    finally:
        sys.setprofile(None)


def measure(path):
    """Append the activity and its count of events at each call of one."""

    def record(activity, call):
        result, count = _counted(call, lambda count: None)
        with open(path, 'a') as file:
            print(activity, count, file=file)
        return result

    for activity, place in ACTIVITIES.items():
        _wrap(*place, functools.partial(record, activity))


def _die():
    os.kill(os.getpid(), signal.SIGKILL)


def kill_during(activity, position, event, rank=None):
    """SIGKILL at an event of an activity or, at the latest, at its end.

    Events, unlike seconds, do not depend on the load of the machine.
    """

    def doomed(call):
        _counted(call, lambda count: count >= event and _die())
        _die()

    if rank in (None, int(os.environ['RANK'])):
        _from(activity, position, doomed)


def pause(activity, position, flag, stubborn=False):
    """Make the file `flag`, and wait until it is deleted."""
    pending = [flag]

    def paused(call):
        if pending:
            pending.pop().touch()
        while flag.exists():
            try:
                time.sleep(0.05)
            except KeyboardInterrupt:
                if not stubborn:
                    raise
        return call()

    _from(activity, position, paused)


def announce_store(flag):
    """Make the file `flag` just before asking the cache for a store."""
    _wrap(domain, 'load_store', lambda call: flag.touch() or call())


def fill_disk(activity=None, position=0, room=4096):
    """From some moment on, let no file grow past `room` bytes."""

    def full(call):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        return call()

    if activity:
        _from(activity, position, full)
    else:
        full(lambda: None)


def memory(name):
    """Give a figure of this process in bytes, such as VmSize."""
    status = Path('/proc/self/status').read_text()
    return 1024 * int(status.split(f'{name}:')[1].split()[0])


def cap_memory(extra):
    """Let the address space grow by no more than `extra` bytes."""
    limit = memory('VmSize') + extra
    resource.setrlimit(resource.RLIMIT_AS, (limit, limit))


def record_cost(path):
    """Write the command's CPU seconds and its growth in resident bytes."""

    def timed(call):
        seconds, size = time.process_time(), memory('VmRSS')
        call()
        path.write_text(
            f'{time.process_time() - seconds} {memory("VmHWM") - size}')

    _wrap(cli, 'adapt', timed)
