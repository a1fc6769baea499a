"""Scenes and answers, killed in the middle."""
import signal
from functools import partial

import pytest

from mmdas import apis
from tests.common import changed, weights, words
from tests.scenes import QUICK, write_regions
from tools.answer import answer

from . import traps

pytestmark = pytest.mark.faults
OPTIONS = words(QUICK | {'default_hooks.checkpoint.interval': 1,
                         'report': False})


def test_kills_change_no_bit_with_or_without_answers(start, tmp_path):
    adapt = ['adapt', *write_regions(tmp_path), '--epochs', 6, *OPTIONS]

    def both(name, step, *more):
        start([*adapt, *more, '--work-dir', tmp_path / name]).succeeds()
        command = [*adapt, *more, '--resume', '--work-dir',
                   tmp_path / f'{name}-killed']
        job = start(command, trap=partial(traps.kill_during, 'step', step, 5,
                                          None))
        assert -signal.SIGKILL in job.exits(), job.output
        start(command).succeeds()
        assert not changed(*(weights(tmp_path / folder / 'model.pth')
                             for folder in (name, f'{name}-killed')))

    both('first', 30)
    table = apis.ask(tmp_path / 'first', 5, tmp_path / 'ask.csv')
    answer(tmp_path / 'first', table)
    both('answered', 18, '--answers', table)
