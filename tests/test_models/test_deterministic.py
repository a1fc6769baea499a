"""Losses avoid the one kernel that a GPU refuses in deterministic mode:
the cross-entropy of logits with more than two axes."""
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from mmdas.models import G2LContrastiveLoss, View
from mmdas.models.objectives.pretext import RotationObjective


class Kernels(TorchDispatchMode):

    def __init__(self):
        super().__init__()
        self.names = set()

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        self.names.add(function.name())
        return function(*args, **kwargs or {})


def g2l():
    return G2LContrastiveLoss()([torch.randn(3, 5, 4)], torch.randn(3, 4))


def rotation():
    objective = RotationObjective()
    objective.head = lambda feats: torch.randn(3, 8)
    return objective.loss(None, View(torch.zeros(3, 5, 3), truth=dict(
        turns=torch.randint(4, (3, 2)), share=0.5)))


@pytest.mark.parametrize('loss', [g2l, rotation])
def test_no_loss_takes_the_spatial_cross_entropy(loss):
    with Kernels() as kernels:
        loss()
    assert 'aten::_log_softmax' in kernels.names
    assert not [name for name in kernels.names if 'nll_loss2d' in name]
