"""Compare a fast module with the textbook twin that was copied from it."""
import torch
from torch.testing import assert_close


def shaken(module):
    """Make float64 weights that exercise everything: half of each batch
    norm's γ is negative, and adapters are no longer zero."""
    module = module.double()
    for name, value in module.state_dict().items():
        if name.endswith('norm.weight'):
            value.uniform_(0.5, 1.5)[::2] *= -1
        elif name.endswith(
            ('norm.bias', 'running_mean', 'up.weight', 'up.bias')):
            value.normal_(0, 0.2)
        elif name.endswith('running_var'):
            value.uniform_(0.5, 2)
    return module


def paired_parameters(fast, slow):
    """Match parameters by their values, which the twin copied."""
    mine = {p.detach().numpy().tobytes(): p for p in fast.parameters()}
    return [(mine[p.detach().numpy().tobytes()], p) for p in slow.parameters()]


def assert_same_gradients(fast, slow, **tolerance):
    for mine, theirs in paired_parameters(fast, slow):
        assert_close(mine.grad.flatten(), theirs.grad.flatten(), **tolerance)


def assert_same_statistics(fast, slow, **tolerance):
    norms = {
        id(m.weight): m for m in [*fast.modules(), *slow.modules()]
        if isinstance(m, torch.nn.modules.batchnorm._BatchNorm)
    }
    pairs = [(norms[id(a)], norms[id(b)])
             for a, b in paired_parameters(fast, slow) if id(a) in norms]
    assert pairs
    for mine, theirs in pairs:
        assert_close(dict(mine.named_buffers()), dict(theirs.named_buffers()),
                     **tolerance)
