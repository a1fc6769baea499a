"""Stages: the only schedule of a run."""
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from torch import nn

from ..errors import MMDASError
from ..models.layers import Adapter

SETTLING = 4  # The fewest epochs in which a cosine by epoch gets near zero.


@dataclass
class Stage:
    """A stretch of training with one set of losses and parameters.

    Attributes:
        name (str): Its key in the config.
        epochs (int | Sequence[int]): Its length or, with several circles,
            that of each. The learning rate is a cosine within each circle.
        lr (float, optional): The rate at which each circle starts; by
            default the optimizer's.
        objectives (dict[str, float]): Each objective's weight.
        trainable (Sequence[str], optional): Train only the parameters whose
            name contains one of these; other batch norms keep their
            statistics. By default everything trains.
        adapters (bool): Whether adapters are on.
        sampling (bool): Whether the neck samples points.
        selector (dict, optional): Config of a selector, or such configs by
            stream. At the start of each circle it labels the stage's streams
            that are declared with ``labels='selector'``.
        guard (dict, optional): Config of a ``HarmGuard``. If it rules
            against self-training, the stage runs without its selector's
            streams, in one cosine.
        review (dict, optional): Config of a selector that may complete and
            correct the labels of a source of objects, at the start of each
            circle once the model has learnt something. Its labels hold for
            the rest of the run; if it changes none, it is not asked again.
        statistics (str, optional): The one stream that updates the batch
            norms' running statistics. By default all do.
        restart (bool): If False, one cosine spans all the circles.
        fade (float): The share by which the weights fall over the stage.
        batch_size (int, optional): By default the loader's.
        after (str, optional): The stage that it follows. By default they run
            as written, and ``phase<n>`` by number.
    """
    name: str
    epochs: int | Sequence[int]
    lr: float | None = None
    objectives: dict[str, float] = field(default_factory=dict)
    trainable: Sequence[str] | None = None
    adapters: bool = True
    sampling: bool = False
    selector: dict | None = None
    statistics: str | None = None
    restart: bool = True
    fade: float = 0.0
    batch_size: int | None = None
    after: str | None = None
    guard: dict | None = None
    review: dict | None = None

    @property
    def circles(self) -> list[int]:
        """The number of epochs in each circle."""
        return np.atleast_1d(self.epochs).tolist()

    def _trains(self, name: str) -> bool:
        return self.trainable is None or any(
            part in name for part in self.trainable)

    def selector_of(self, stream: str) -> dict | None:
        """Give the config of the selector that serves a stream."""
        selector = self.selector or {}
        return selector if 'type' in selector else selector.get(stream)

    def freeze(self, model: nn.Module) -> None:
        """Set a model's adapters and trainable parameters for this stage."""
        for name, parameter in model.named_parameters():
            parameter.requires_grad_(self._trains(name))
            parameter.grad = None
        for module in model.modules():
            if isinstance(module, Adapter):
                module.turn(self.adapters)
                if not self.adapters:
                    module.requires_grad_(False)

    def hold_norms(self, model: nn.Module) -> None:
        """Put the batch norms that the stage does not train in eval mode."""
        for name, module in model.named_modules():
            if hasattr(module, 'running_mean') and not self._trains(
                    f'{name}.'):
                module.eval()


class Moment(NamedTuple):
    """Where an epoch falls in the schedule."""
    stage: Stage
    circle: int
    circle_epoch: int
    stage_epoch: int

    @property
    def lr_factor(self) -> float:
        """The cosine's value, from 1 at the start of a circle towards 0."""
        circles = self.stage.circles
        done = (self.circle_epoch / circles[self.circle]
                if self.stage.restart else self.stage_epoch / sum(circles))
        return (1 + math.cos(math.pi * done)) / 2


def _in_order(stages: list[Stage]) -> list[Stage]:
    numbered = [s for s in stages if re.match(r'phase\d', s.name)]
    by_number = iter(sorted(numbered, key=lambda stage: [
        int(part) if part.isdecimal() else part
        for part in re.split(r'(\d+)', stage.name)]))
    stages = [next(by_number) if s in numbered else s for s in stages]

    def followers(name: str | None) -> list[Stage]:
        return [later for stage in stages if stage.after == name
                for later in (stage, *followers(stage.name))]

    ordered = followers(None)
    for stage in stages:
        if stage not in ordered:
            raise MMDASError(
                f'stages.{stage.name}.after={stage.after!r} must name another '
                f'of {[s.name for s in stages]}, without making a loop.')
    return ordered


def parse_stages(cfg: dict) -> list[Stage]:
    """Check and order a config's ``stages``, but for those that are None."""
    stages = []
    allowed = [f.name for f in fields(Stage)][1:]
    for name, options in cfg.items():
        if options is None:
            continue
        if 'epochs' not in options or set(options) - set(allowed):
            raise MMDASError(f'Stage {name} has {list(options)}. It needs '
                             f'`epochs`, and may have any of {allowed}.')
        stages.append(stage := Stage(name, **options))
        if not all(isinstance(n, int) and n > 0 for n in stage.circles or [0]):
            raise MMDASError(f'stages.{name}.epochs={stage.epochs} must be a '
                             'whole number above 0, or a list of such.')
    if not stages:
        raise MMDASError('`stages` is empty. Give at least one stage.')
    return _in_order(stages)


def record_order(cfg: dict) -> None:
    """Make the order of ``stages`` outlast MMEngine's sorting of the keys of
    a config that it saves, in place."""
    names = [stage.name for stage in parse_stages(cfg)]
    if names != [s.name for s in parse_stages(dict(sorted(cfg.items())))]:
        for earlier, later in pairwise(names):
            cfg[later]['after'] = earlier


def timeline(cfg: dict) -> list[Moment]:
    """Lay out the stages, one entry for each epoch."""
    return [
        Moment(stage, circle, epoch, sum(stage.circles[:circle]) + epoch)
        for stage in parse_stages(cfg)
        for circle, length in enumerate(stage.circles)
        for epoch in range(length)
    ]


def _share_out(total: int, weights: Sequence[int]) -> list[int]:
    """Split a total in proportion to weights, giving each at least 1."""
    exact = np.array(weights) * total / sum(weights)
    shares = np.ones(len(weights), int)
    for _ in range(total - len(weights)):
        shares[np.argmax(exact - shares)] += 1
    return shares.tolist()


def rescale(cfg: dict, epochs: int, max_circles: int | None = None) -> None:
    """Shrink or stretch a config's ``stages`` to a total, in place.

    Every stage keeps at least one epoch. One that has fewer epochs than
    circles, or more circles than ``max_circles``, loses its last circles.
    Long circles that become too short for a cosine each share one.
    """
    if epochs < 1:
        raise MMDASError(f'--epochs {epochs} must be at least 1.')
    stages = parse_stages(cfg)
    shares = _share_out(epochs, [sum(stage.circles) for stage in stages])
    for stage, share in zip(stages, shares, strict=True):
        cfg[stage.name]['epochs'] = (
            share if isinstance(stage.epochs, int) else
            _share_out(share, stage.circles[:share][:max_circles]))
        circles = np.atleast_1d(cfg[stage.name]['epochs'])
        if len(circles) > 1 and max(circles) < SETTLING <= min(stage.circles):
            cfg[stage.name]['restart'] = False
