"""What keeps several processes in step."""
import copy
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import torch
from mmengine.dist import (
    all_gather_object,
    broadcast_object_list,
    get_dist_info,
    is_main_process,
)
from mmengine.model import is_model_wrapper
from tqdm import tqdm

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


def shared_out(work: Callable[[Any], T], items: Sequence,
               doing: str) -> list[T]:
    """Let the ranks take turns at some files, and give each all the results.

    Every rank must call this.
    """
    rank, size = get_dist_info()
    mine = [work(item) for item in tqdm(
        items[rank::size], doing, unit='file', leave=False, delay=1,
        disable=rank > 0 or None)]
    shares = all_gather_object(mine)
    return [shares[i % size][i // size] for i in range(len(items))]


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
