"""Checkpoints that are whole, safe to open, and resumed only by their run."""
from pathlib import Path
from typing import Any

from mmdet3d.registry import HOOKS
from mmengine.fileio import LocalBackend, register_backend
from mmengine.hooks import CheckpointHook
from mmengine.runner import Runner

from ..errors import MMDASError
from ..files import atomic
from .identity import identity, resumable
from .model_file import describe, plain, save_model
from .ranks import unwrap
from .stages import timeline


@register_backend('atomic')
class AtomicBackend(LocalBackend):
    """A local backend that renames each finished file into place."""

    def put(self, obj: bytes, filepath: str | Path) -> None:
        with atomic(filepath) as partial:
            partial.write_bytes(obj)


def _identity(runner: Runner) -> dict[str, Any]:
    """Collect what a resumed run must share with the one that it resumes."""
    return resumable(identity(runner.cfg, runner.train_dataloader.dataset))


@HOOKS.register_module()
class SafeCheckpointHook(CheckpointHook):
    """``CheckpointHook``, with files that survive a kill and open safely.

    A checkpoint holds only tensors and plain values, so that torch loads it
    with ``weights_only``. Resuming with other data, another model or another
    schedule is refused. The weights at the end of each stage but the last
    are kept as ``<stage>.pth``. ``max_keep_ckpts=1`` counts as 2, so that a
    failed save leaves a checkpoint.
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(backend_args=dict(backend='atomic'), **kwargs)
        # MMEngine deletes the oldest checkpoint before it writes the next.
        self.max_keep_ckpts: int = (2 if self.max_keep_ckpts == 1 else
                                    self.max_keep_ckpts)

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        saved = checkpoint.get('identity')
        if not runner._resume or isinstance(runner._train_loop, dict):
            return
        if saved is None or 'optimizer' not in checkpoint:
            raise MMDASError('This file holds weights but no training state. '
                             'Resume from an epoch_<n>.pth instead.')
        now = _identity(runner)
        # A checkpoint of format 1 does not spell out every default.
        keys = saved if checkpoint['meta'].get('upgraded') else {*now, *saved}
        changes = [
            f'\n  {key}: was {saved.get(key)}, is {now.get(key)}'
            for key in sorted(keys)
            if now.get(key) != saved.get(key)
        ]
        if changes:
            raise MMDASError(
                f'Cannot resume, since the run has changed:{"".join(changes)}'
                '\nRestore these, or start afresh in another --work-dir.')

    def after_train_epoch(self, runner: Runner) -> None:
        if runner.rank == 0 and 'stages' in runner.cfg:
            this, *later = timeline(runner.cfg.stages)[runner.epoch:]
            if later and later[0].stage is not this.stage:
                save_model(
                    Path(runner.work_dir, f'{this.stage.name}.pth'),
                    unwrap(runner.model),
                    describe(runner.cfg,
                             runner.train_dataloader.dataset.metainfo))
        super().after_train_epoch(runner)

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        meta, hub = checkpoint['meta'], checkpoint['message_hub']
        meta.update(describe(runner.cfg, meta.get('dataset_meta', {})))
        checkpoint['identity'] = _identity(runner)
        # The hub's histories are objects, which only a pickle could hold.
        info = plain(hub['runtime_info'])
        checkpoint['message_hub'] = dict(
            log_scalars={},
            runtime_info=info,
            resumed_keys=dict.fromkeys(info, True))
