"""What keeps several processes in step."""
import copy
from collections.abc import Callable
from typing import Any, TypeVar

import torch
from mmengine.dist import broadcast_object_list, is_main_process
from mmengine.model import is_model_wrapper

from ..errors import MMDASError
from ..models.layers import unrecorded_statistics

T = TypeVar('T')


def unwrap(model: Any) -> Any:
    """Give the model inside a distributed wrapper."""
    return model.module if is_model_wrapper(model) else model


def on_rank_zero(decide: Callable[[], T]) -> T:
    """Let rank 0 decide, and give every rank its answer or its refusal.

    Ranks that each decided could differ, by their disks or by rounding, and
    would then wait for each other for ever. Every rank must call this.
    """
    outcome: list = [None, None]
    if is_main_process():
        try:
            outcome[0] = decide()
        except MMDASError as error:
            outcome[1] = error
    broadcast_object_list(outcome)
    if outcome[1]:
        raise outcome[1]
    return outcome[0]


def freeze_idle(model: Any, batch: dict) -> None:
    """Freeze the parameters that a step on a batch gives no gradient, since
    DDP would wait for theirs. It changes no statistic and no random state."""
    parameters = [p for p in model.parameters() if p.requires_grad]
    gpus = {p.device for p in parameters if p.is_cuda}
    with torch.random.fork_rng(gpus), unrecorded_statistics(model):
        data = model.data_preprocessor(copy.deepcopy(batch), True)
        loss, _ = model.parse_losses(model._run_forward(data, mode='loss'))
        grads = torch.autograd.grad(loss, parameters, allow_unused=True)
    for parameter, grad in zip(parameters, grads, strict=True):
        parameter.requires_grad_(grad is not None)
