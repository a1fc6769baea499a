"""Log the losses without waiting for the GPU at every step."""
from mmdet3d.registry import HOOKS
from mmengine.hooks import LoggerHook, RuntimeInfoHook
from mmengine.runner import Runner
from torch import Tensor


@HOOKS.register_module()
class DeferredRuntimeInfoHook(RuntimeInfoHook):
    """``RuntimeInfoHook``, reading the losses only when they are logged.

    The stock hook reads each loss at every step, which keeps the host from
    queueing the next step while the GPU works. This one holds them until a
    ``LoggerHook`` prints or the epoch ends, so the logs are the same; between
    those moments the message hub lags behind. It takes the place of
    ``default_hooks.runtime_info``.
    """

    def __init__(self) -> None:
        self._held: list[dict] = []

    def _record(self, runner: Runner) -> None:
        for outputs in self._held:
            for name, value in outputs.items():
                runner.message_hub.update_scalar(f'train/{name}', value)
        self._held.clear()

    def after_train_iter(self,
                         runner: Runner,
                         batch_idx: int,
                         data_batch: object = None,
                         outputs: dict | None = None) -> None:
        self._held.append({
            name: value.detach() if isinstance(value, Tensor) else value
            for name, value in (outputs or {}).items()
        })
        if self.end_of_epoch(runner.train_dataloader, batch_idx) or any(
                self.every_n_inner_iters(batch_idx, hook.interval)
                for hook in runner.hooks if isinstance(hook, LoggerHook)):
            self._record(runner)

    def after_train_epoch(self, runner: Runner) -> None:
        # A loop over iterations can stop in the middle of the loader.
        self._record(runner)
