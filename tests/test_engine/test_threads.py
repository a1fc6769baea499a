import itertools
import threading

import pytest

from mmdas.engine import threads


@pytest.mark.parametrize('wait, busy', [(0, False), (1, True)])
def test_spare_teams_come_only_while_threads_wait(monkeypatch, wait, busy):
    started, before = threading.Event(), threading.active_count()
    monkeypatch.setattr('torch.get_num_threads', lambda: 2)
    monkeypatch.setattr(threads, '_waited', itertools.count(0, wait).__next__)
    monkeypatch.setattr(threads, '_idle_team',
                        lambda done: (started.set(), done.wait()))
    with threads.sharing_cores():
        assert started.wait(20 if busy else 0.6) == busy
    assert threading.active_count() <= before
