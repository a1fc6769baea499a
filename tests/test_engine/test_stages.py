import pytest
import torch

from mmdas.engine.stages import rescale, timeline
from mmdas.errors import MMDASError


def das():
    return dict(phase2=dict(epochs=[50] + [10] * 9), phase1=dict(epochs=100))


def test_the_rate_is_torch_s_cosine_restarted_in_each_circle():
    expected = []
    for length in [100, 50] + [10] * 9:
        optimizer = torch.optim.SGD([torch.zeros(1)], lr=1)
        cosine = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, length)
        for _ in range(length):
            expected += cosine.get_last_lr()
            optimizer.step()
            cosine.step()
    assert [m.lr_factor for m in timeline(das())] == pytest.approx(expected)


def test_one_cosine_can_span_the_circles():
    moments = timeline(dict(only=dict(epochs=[1, 1], restart=False)))
    assert [m.lr_factor for m in moments] == pytest.approx([1, 0.5])


@pytest.mark.parametrize('total, first, circles', [
    (1, 1, [1]),
    (4, 2, [1, 1]),
    (120, 50, [25] + [5] * 9),
    (480, 200, [100] + [20] * 9),
])
def test_epochs_rescale_the_whole_schedule(total, first, circles):
    rescale(stages := das(), total)
    assert stages['phase1']['epochs'] == first
    assert stages['phase2']['epochs'] == circles


@pytest.mark.parametrize('stage, message', [
    (dict(epochs=0), 'whole number above 0'),
    (dict(epochs=3, trainabel=[]), 'trainabel.*trainable'),
])
def test_a_faulty_stage_is_named(stage, message):
    with pytest.raises(MMDASError, match=message):
        timeline(dict(phase1=stage))


@pytest.mark.parametrize('circles, epochs, restarts', [
    ([10] * 5, 25, 5), ([10] * 5, 10, 1), ([5, 1, 1], 3, 3)])
def test_circles_cut_too_short_for_a_cosine_share_one(circles, epochs,
                                                      restarts):
    stages = dict(only=dict(epochs=circles))
    rescale(stages, epochs)
    assert [m.lr_factor for m in timeline(stages)].count(1) == restarts
