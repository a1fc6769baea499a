"""What a GPU asks of each method's step, checked without one.

On torch's meta device, reading a value raises, as does mixing in a tensor
from the CPU.
"""
import contextlib

import pytest
import torch
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map_only

from mmdas.models.replay import _situation, repeats_itself
from tests.steps import CASES, stages

DAS = ('das', 'objects', 'dgcnn')


class Launches(TorchDispatchMode):
    """Note each operation, with its shapes and constants."""

    def __init__(self):
        super().__init__()
        self.seen, self.from_host = [], False

    def _describe(self, x):
        self.from_host |= not x.is_meta
        return x.shape

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        self.seen.append((function, tree_map_only(
            torch.Tensor, self._describe, (args, kwargs))))
        return function(*args, **kwargs or {})


def launches(model, batch, progress):
    model.progress = progress
    model.zero_grad()
    data = model.data_preprocessor(batch, True)
    with Launches() as step:
        sum(model(**data, mode='loss').values()).backward()
    return step


@pytest.fixture(autouse=True)
def no_autocast(monkeypatch):  # It does not know the meta device.
    monkeypatch.setattr(torch, 'autocast',
                        lambda *args, **kwargs: contextlib.nullcontext())


@pytest.mark.parametrize('case', CASES, ids='-'.join)
def test_steps_read_no_value_and_say_whether_they_repeat(case):
    for model, batch in stages(case, 'meta'):
        first, second = (launches(model, batch(), t) for t in (0.1, 0.9))
        assert repeats_itself(model) == (
            first.seen == second.seen and not first.from_host)


def test_a_read_would_be_noticed():
    model, batch = next(stages(DAS, 'meta'))
    model.head.register_forward_hook(lambda m, x, out: bool(out.sum()))
    with pytest.raises(RuntimeError, match='(?i)meta'):
        launches(model, batch(), 0)


def test_foreign_parts_and_pooled_norms_are_not_replayed():

    class Mine(nn.Identity):
        pass

    model, _ = next(stages(DAS, 'meta'))
    model.head.extra = Mine()
    assert not repeats_itself(model)
    Mine.varies = False
    assert repeats_itself(model)
    model.head.extra = nn.SyncBatchNorm(3)
    assert not repeats_itself(model)


@pytest.mark.parametrize('change', [
    lambda model, views: model.head.eval(),
    lambda model, views: model.head.requires_grad_(False),
    lambda model, views: model.head.double(),
    lambda model, views: model.weights.update(rec=0.1),
    lambda model, views: model.backbone.adapters[0].turn(True),
    lambda model, views: setattr(model, 'loss_scale', 0.5),
    lambda model, views: setattr(model, 'statistics', 'source'),
    lambda model, views: setattr(views['source'], 'guessed', True),
    lambda model, views: setattr(views['target'], 'points', torch.ones(3)),
    lambda model, views: views.pop('target'),
])
def test_a_recording_outlasts_a_new_batch_but_no_other_change(change):
    model, batch = next(stages(DAS, 'cpu'))
    views = model.data_preprocessor(batch(), True)['inputs']
    before = _situation(model, views)
    model.progress = 0.5
    views = model.data_preprocessor(batch(), True)['inputs']
    assert _situation(model, views) == before
    change(model, views)
    assert _situation(model, views) != before
