"""The hook that remembers how a run went."""
import math
import time
from collections import defaultdict
from typing import Any

import torch
from mmdet3d.registry import HOOKS
from mmengine.hooks import Hook
from mmengine.runner import Runner
from tqdm import tqdm

from ..errors import MMDASError


def _diverged(runner: Runner, fault: str) -> MMDASError:
    return MMDASError(
        f'{fault} in epoch {runner.epoch + 1}, so the run has stopped without '
        'saving it. Lower the learning rate or drop --amp.')


@HOOKS.register_module()
class HistoryHook(Hook):
    """Keep the curves and the wall time across resumes, and show progress.

    It stops a run whose loss or weights are not finite before a checkpoint
    is saved.

    Args:
        progress_bar (bool): Whether to draw a bar over the epochs.

    Attributes:
        curves (dict[str, list]): Pairs of epoch and value, for each mean
            training loss and each validation score.
    """

    def __init__(self, progress_bar: bool = False) -> None:
        self.progress_bar = progress_bar
        self.curves: dict[str, list] = {}
        self._start = time.monotonic()
        self._saved: dict | None = None

    @property
    def wall_time(self) -> float:
        """Seconds spent on the run so far."""
        return time.monotonic() - self._start

    def before_train(self, runner: Runner) -> None:
        if runner.epoch and self._saved:  # Resumed, not merely loaded.
            self.curves = self._saved['curves']
            self._start -= self._saved['wall_time']
        self._bar = tqdm(
            desc=runner.cfg.get('method', {}).get('name'),
            initial=runner.epoch, total=runner.max_epochs, unit='epoch',
            mininterval=1, disable=not self.progress_bar or runner.rank > 0)

    def before_train_epoch(self, runner: Runner) -> None:
        self._sums: dict[str, Any] = defaultdict(float)

    def after_train_iter(self, runner: Runner, batch_idx: int,
                         data_batch: object, outputs: dict) -> None:
        for name, value in outputs.items():
            self._sums[name] = self._sums[name] + value.detach()

    def after_train_epoch(self, runner: Runner) -> None:
        for name, total in self._sums.items():
            mean = float(total) / len(runner.train_dataloader)
            if not math.isfinite(mean):
                raise _diverged(runner, f'{name} is {mean}')
            self.curves.setdefault(name, []).append([runner.epoch + 1, mean])
            if name == 'loss':
                self._bar.set_postfix(loss=f'{mean:.3f}', refresh=False)
        # No loss shows what the last step's gradient did to the weights.
        finite = [p.isfinite().all() for p in runner.model.parameters()]
        if not torch.stack(finite).all():
            raise _diverged(runner, 'A weight is not finite')
        self._bar.update()

    def after_val_epoch(self, runner: Runner, metrics: dict) -> None:
        for name, value in metrics.items():
            if isinstance(value, float):
                self.curves.setdefault(f'val/{name}', []).append(
                    [runner.epoch, float(value)])

    def after_train(self, runner: Runner) -> None:
        self._bar.close()

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        checkpoint['history'] = dict(
            curves=self.curves, wall_time=self.wall_time)

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        self._saved = checkpoint.get('history')
