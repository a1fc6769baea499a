"""Mixed precision without loss scaling."""
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from mmdet3d.registry import OPTIM_WRAPPERS
from mmengine.optim import OptimWrapper
from torch import nn


@OPTIM_WRAPPERS.register_module()
class BFloat16OptimWrapper(OptimWrapper):
    """Run the forward pass under bfloat16 autocast, on any device.

    MMEngine's ``AmpOptimWrapper`` needs an accelerator, and waits for it at
    every step to scale the loss, which bfloat16's range makes needless.
    """

    @contextmanager
    def optim_context(self, model: nn.Module) -> Iterator[None]:
        device = next(model.parameters()).device.type
        with (super().optim_context(model),
              torch.autocast(device, torch.bfloat16)):
            yield
