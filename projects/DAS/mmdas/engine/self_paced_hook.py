"""The hook that runs the stages."""
import gc
from typing import Any

import numpy as np
import torch
from mmdet3d.registry import HOOKS, TASK_UTILS
from mmengine.hooks import Hook
from mmengine.model import is_model_wrapper
from mmengine.runner import Runner
from torch import Tensor, nn

from ..errors import MMDASError
from .pseudo_labels import pseudo_label
from .stages import Moment, Stage, timeline


def unwrap(model: Any) -> Any:
    """Give the model inside a distributed wrapper."""
    return model.module if is_model_wrapper(model) else model


@HOOKS.register_module()
class SelfPacedPseudoLabelHook(Hook):
    """Run a schedule of stages, pseudo-labelling the target in circles.

    The hook sets the run's length, learning rate, trainable parameters and
    objectives. It derives them from the epoch alone, so fresh and resumed
    runs take one path. The loader needs a ``StreamSampler``. The model needs
    no method of ours: one without objectives trains by its own loss, on the
    pseudo-labelled target where a stage has a selector and else on the source.

    Args:
        stages (dict, optional): Arguments of ``Stage``, by name. By default
            the config's top-level ``stages``.

    Attributes:
        circles (list[dict]): For each circle so far, its ``stage``, first
            ``epoch`` and pseudo-label ``counts`` by class.
    """

    # Before the hooks that log the learning rate or read the loader's length.
    priority = 'HIGHEST'

    def __init__(self, stages: dict | None = None) -> None:
        self.stages = stages
        self.circles: list[dict] = []
        self._labels: list[Tensor] = []
        self._saved: dict | None = None
        self._stage: Stage | None = None
        self._streams: set[str] = set()
        self._frozen_norms: list[nn.Module] = []

    def before_train(self, runner: Runner) -> None:
        self.timeline = timeline(self.stages or runner.cfg.get('stages', {}))
        loader, loop = runner.train_dataloader, runner.train_loop
        if not hasattr(loader.sampler, 'set_streams'):
            raise MMDASError(
                'SelfPacedPseudoLabelHook sends labels through the sampler. '
                "Set `train_dataloader.sampler=dict(type='StreamSampler')`.")
        if runner.epoch and self._saved:  # Resumed, not merely loaded.
            self._labels = [x.cpu() for x in self._saved['labels']]
            self.circles = self._saved['circles']
        for group in runner.optim_wrapper.param_groups:
            group.setdefault('initial_lr', group['lr'])
        loader.sampler.batch_size = loader.batch_size
        loop._max_epochs = len(self.timeline)
        loop._max_iters = len(self.timeline) * len(loader)
        # Ranks that share a fixed epoch take fewer steps; with Adam, a rate
        # that grows as the root of the batch makes up for them.
        automatic = (runner.auto_scale_lr or {}).get('enable')
        shared = loader.sampler.clouds_per_epoch and not automatic
        self._lr_scale = runner.world_size**0.5 if shared else 1
        runner.logger.info(
            f'Batch size: {loader.batch_size} per process, '
            f'{loader.batch_size * runner.world_size} in total, from each '
            f'stream; the learning rate is scaled by {self._lr_scale:.3g}.')
        if runner.epoch >= len(self.timeline):  # Only the results are left.
            self._enter(runner, self.timeline[-1].stage)

    def before_train_epoch(self, runner: Runner) -> None:
        moment = self.timeline[runner.epoch]
        stage = moment.stage
        if stage is not self._stage:
            self._enter(runner, stage)
        if moment.stage_epoch == 0:
            runner.optim_wrapper.optimizer.state.clear()
        if moment.circle_epoch == 0:
            self._labels = (self._select(runner, moment)
                            if stage.selector else [])
        loader = runner.train_dataloader
        loader.sampler.set_streams(self._streams, loader.batch_size,
                                   [x.numpy() for x in self._labels])
        # A circle that selected nothing has no such stream to record.
        unwrap(runner.model).statistics = (
            stage.statistics if stage.statistics in loader.sampler.pools else
            None)
        # Scaling each group's own rate keeps `paramwise_cfg` and
        # `auto_scale_lr` in force.
        base = runner.optim_wrapper.optimizer.defaults['lr']
        scale = self._lr_scale * (1 if stage.lr is None else stage.lr / base)
        for group in runner.optim_wrapper.param_groups:
            group['lr'] = group['initial_lr'] * scale * moment.lr_factor

    def _enter(self, runner: Runner, stage: Stage) -> None:
        """Freeze what the stage does not train."""
        self._stage = stage
        model = unwrap(runner.model)
        self._frozen_norms = stage.freeze(model)
        if hasattr(model, 'set_objectives'):
            self._streams = model.set_objectives(stage.objectives,
                                                 stage.sampling)
        else:
            self._streams = {'pseudo' if stage.selector else 'source'}
        count = sum(p.numel() for p in model.parameters() if p.requires_grad)
        if not count or not self._streams:
            raise MMDASError(
                f'Stage {stage.name} trains nothing. Check its `objectives`, '
                f'and that `trainable={stage.trainable}` names parameters.')
        runner.logger.info(f'Stage {stage.name}: {sum(stage.circles)} epochs, '
                           f'{count:,} trainable parameters.')
        scalars = runner.message_hub.log_scalars
        for key in [key for key in scalars if 'loss' in key]:
            del scalars[key]
        if is_model_wrapper(runner.model):
            # DDP fixes the set of parameters it reduces when it wraps the
            # model, and its hooks stay until the old wrapper is collected.
            runner.model = model
            gc.collect()
            runner.model = runner.wrap_model(
                runner.cfg.get('model_wrapper_cfg'), model)

    def _select(self, runner: Runner, moment: Moment) -> list[Tensor]:
        """Pseudo-label the target, and record what was chosen."""
        loader = runner.train_dataloader
        self._reseed(runner)
        labels, counts = pseudo_label(
            unwrap(runner.model), loader.dataset,
            TASK_UTILS.build(moment.stage.selector), moment.circle,
            4 * loader.batch_size)
        self.circles.append(
            dict(stage=moment.stage.name, epoch=runner.epoch, counts=counts))
        chosen = sum(bool(x.max() >= 0) for x in labels)
        message = (f'Circle {moment.circle + 1}/{len(moment.stage.circles)}: '
                   f'pseudo-labelled {chosen} of {len(labels)} target clouds')
        if chosen < 2:
            runner.logger.warning(
                f'{message}, too few to learn from, so the pseudo-labels '
                'change nothing in this circle.')
        else:
            runner.logger.info(f'{message}; labels per class: {counts}.')
        return labels

    def _reseed(self, runner: Runner) -> None:
        """Make what follows independent of where the run was resumed."""
        entropy = np.random.SeedSequence(
            [runner.seed, runner.epoch, runner.rank])
        seed = int(entropy.generate_state(1)[0])
        torch.manual_seed(seed)
        np.random.seed(seed)

    def before_train_iter(self,
                          runner: Runner,
                          batch_idx: int,
                          data_batch: object = None) -> None:
        # Not in `before_train_epoch`: after it the loop calls `train()`, and
        # the loader draws a random number if it has to start its workers.
        if batch_idx == 0:
            self._reseed(runner)
            for norm in self._frozen_norms:
                norm.eval()
        moment, model = self.timeline[runner.epoch], unwrap(runner.model)
        done = moment.stage_epoch + batch_idx / len(runner.train_dataloader)
        model.progress = done / sum(moment.stage.circles)
        model.loss_scale = 1 - moment.stage.fade * model.progress

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        # Weights from the middle of a circle cannot reproduce its selection.
        checkpoint['pseudo_labels'] = dict(
            labels=self._labels, circles=self.circles)

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        self._saved = checkpoint.get('pseudo_labels')
