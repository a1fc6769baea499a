"""Replay the losses and their gradients as CUDA graphs.

A step is thousands of small kernels, which a GPU runs faster than Python can
launch them. A graph launches them all at once.
"""
from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from typing import Any

import torch
from torch import Tensor, nn
from torch.func import functional_call

from ..errors import MMDASError
from .layers import modules_of
from .view import View

Views = dict[str, View]
_EAGER_STEPS = 2  # They compile the kernels and start the libraries.
_PLAIN = frozenset([bool, int, float, str, type(None)])


def repeats_itself(model: Any) -> bool:
    """Tell whether all of a task model's steps launch the same kernels with
    the same constants.

    A part says that its own do not with ``varies = True``. One from another
    package is taken to, unless it says otherwise.
    """
    parts = [part for part in model.children()
             if part not in (model.objectives, model.data_preprocessor)]
    parts += [model.objectives[name] for name in model.weights]
    modules = [model, *(m for part in parts for m in part.modules())]
    return not any(
        isinstance(module, nn.SyncBatchNorm) or getattr(
            module, 'varies',
            not type(module).__module__.startswith(('mmdas.', 'torch.')))
        for module in modules)


def _mapped(views: Views, function: Callable[[Tensor], Any]) -> Views:
    def convert(x: Any) -> Any:
        if isinstance(x, dict):
            return {name: convert(value) for name, value in x.items()}
        return function(x) if isinstance(x, Tensor) else x

    return {name: replace(view, **convert(vars(view)))
            for name, view in views.items()}


def _tensors(views: Views) -> list[Tensor]:
    found: list[Tensor] = []
    _mapped(views, found.append)
    return found


def _situation(model: Any, views: Views) -> list:
    """Collect all that a recording takes for granted."""
    known = [dict(model.weights), torch.is_autocast_enabled(),
             _mapped(views, lambda x: (x.shape, x.dtype))]
    for module in modules_of(model):
        known += [value for name, value in vars(module).items()
                  if type(value) in _PLAIN and name != 'progress']
        known += [(x.data_ptr(), x.requires_grad) for x in chain(
            module._parameters.values(), module._buffers.values())
            if x is not None]
    return known


class _Recording:
    """A forward and a backward graph, and the tensors that they work on."""

    def __init__(self, model: nn.Module, views: Views) -> None:
        views = _mapped(views, Tensor.clone)
        self.inputs = _tensors(views)
        trained = {name: p for name, p in model.named_parameters()
                   if p.requires_grad}
        # Autograd ties the parameters themselves to the default stream, which
        # a recording must not touch.
        aliases = {name: p.detach().requires_grad_()
                   for name, p in trained.items()}
        self.forward, self.backward = (torch.cuda.CUDAGraph() for _ in 'fb')
        # Loaders and NCCL have threads of their own, which go on meanwhile.
        options: dict = dict(capture_error_mode='thread_local')
        with torch.cuda.graph(self.forward, **options):
            losses = functional_call(model, aliases, (views, None, 'loss'))
            stacked = torch.stack(list(losses.values()))
        self.names, self.losses = list(losses), stacked.detach()
        self.loss_grads = torch.empty_like(self.losses)
        with (torch.cuda.graph(self.backward, self.forward.pool(), **options),
              torch.autocast('cuda', enabled=False)):
            grads = torch.autograd.grad(stacked, list(aliases.values()),
                                        self.loss_grads, allow_unused=True)
        self.parameters = [p for p, grad in zip(
            trained.values(), grads, strict=True) if grad is not None]
        self.grads = [grad for grad in grads if grad is not None]
        self.turn = 0


class _Replayed(torch.autograd.Function):
    """To autograd, DDP and the optimizer, a recording is one operation."""

    @staticmethod
    def forward(ctx: Any, recording: _Recording, views: Views,
                *parameters: Tensor) -> Tensor:
        for place, x in zip(recording.inputs, _tensors(views), strict=True):
            place.copy_(x)
        recording.forward.replay()
        recording.turn += 1
        ctx.recording, ctx.turn = recording, recording.turn
        return recording.losses.clone()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple:
        recording = ctx.recording
        if ctx.turn != recording.turn:
            raise MMDASError('A CUDA graph serves one backward pass, before '
                             'the next forward pass. Set cuda_graphs=False.')
        recording.turn += 1
        recording.loss_grads.copy_(grad)
        recording.backward.replay()
        # Copies, all in one launch: the next replay overwrites the originals.
        return None, None, *torch._foreach_mul(recording.grads, 1)


class Replay:
    """Compute a task model's losses, from a recording once its steps repeat.

    A change to the batch's shapes, the objectives, what is frozen or any
    module's plain attributes drops the recording.
    """

    def __init__(self) -> None:
        self.recording: _Recording | None = None
        self._situation: list = []
        self._steps = 0

    def __reduce__(self) -> tuple:
        return Replay, ()  # A copy of the model records for itself.

    def __call__(self, model: Any, views: Views) -> dict[str, Tensor]:
        if (not torch.is_grad_enabled()
                or torch.cuda.is_current_stream_capturing()):
            return model.loss(views)
        if (situation := _situation(model, views)) != self._situation:
            self.recording, self._situation, self._steps = None, situation, 0
        if self._steps == _EAGER_STEPS and repeats_itself(model):
            try:
                self.recording = _Recording(model, views)
            except RuntimeError as error:
                raise MMDASError(
                    f'The step cannot be recorded as a CUDA graph: {error}\n'
                    'Add --cfg-options cuda_graphs=False.') from error
        self._steps += 1
        if not (recording := self.recording):
            return model.loss(views)
        losses = _Replayed.apply(recording, views, *recording.parameters)
        return dict(zip(recording.names, losses.unbind(), strict=True))
