"""Train and test a config; every entry point ends here."""
import json
from pathlib import Path

from mmdet3d.registry import TASK_UTILS
from mmengine.config import Config
from mmengine.dist import barrier
from mmengine.runner import Runner

from ..engine import build_runner
from ..engine.model_file import (
    predicting_weights,
    read_model_file,
)
from ..engine.runner import join_ranks
from ..engine.self_paced_hook import unwrap
from ..errors import MMDASError
from ..files import atomic
from ..models import TaskModel
from .config_errors import explaining
from .results import finish
from .work_dir import claim, latest_checkpoint, refuse_overwriting


def _load_weights(runner: Runner, path: str) -> None:
    """Load a model file's backbone and head, and whatever else fits."""
    model, weights = unwrap(runner.model), read_model_file(path)['state_dict']
    predicting_weights(weights, model, path)
    model.load_state_dict(
        {key: weights[key] for key, value in model.state_dict().items()
         if key in weights and weights[key].shape == value.shape},
        strict=False)


def _choose_start(cfg: Config) -> None:
    """Find the checkpoint to resume, or make sure that nothing is lost."""
    folder = Path(cfg.work_dir)
    if cfg.get('resume') and not cfg.get('load_from'):
        checkpoint = latest_checkpoint(folder)
        cfg.load_from = checkpoint and str(checkpoint)
        cfg.resume = checkpoint is not None
    if not cfg.get('resume'):
        refuse_overwriting(folder)
    elif 'method' in cfg:
        read_model_file(cfg.load_from)  # For its clear errors.


def _try_selectors(cfg: Config) -> None:
    """Find a fault in a selector's config now, not when its stage begins."""
    for stage in cfg.get('stages', {}).values():
        if stage and stage.get('selector'):
            TASK_UTILS.build(stage['selector'])


def train(cfg: Config) -> dict:
    """Train, then score the last weights and write the run's files.

    Args:
        cfg (Config): A config with a ``work_dir``; see ``build_config``.

    Returns:
        dict: The contents of ``result.json``; empty for one of mmdet3d's own
        models, which leaves its checkpoints alone.
    """
    join_ranks(cfg)
    with claim(Path(cfg.work_dir)), explaining(cfg):
        _choose_start(cfg)
        runner = build_runner(cfg)
        _try_selectors(cfg)
        if cfg.get('start_from') and not cfg.resume:
            _load_weights(runner, cfg.start_from)
        if not isinstance(unwrap(runner.model), TaskModel):
            runner.train()
            return {}
        # Built first, so that a bad test file stops the run at its start.
        target = runner.test_dataloader.dataset
        if not len(target):
            raise MMDASError(f'{target.domain.name} has no test cloud of the '
                             'chosen classes. Check the class names.')
        try:
            runner.train()
            return finish(runner)
        finally:
            runner.visualizer.close()


def _refuse_other_classes(runner: Runner, checkpoint: str) -> None:
    saved = read_model_file(checkpoint)['meta']['dataset_meta']['classes']
    given = runner.test_dataloader.dataset.metainfo['classes']
    if saved != given:
        raise MMDASError(
            f'{checkpoint} knows the classes {saved}, but the config has '
            f'{given}. Use the config that it was trained with.')


def test(cfg: Config, checkpoint: str) -> dict:
    """Score a model file or checkpoint on a config's test split."""
    with explaining(cfg):
        runner = build_runner(cfg)
        try:
            if isinstance(unwrap(runner.model), TaskModel):
                _refuse_other_classes(runner, checkpoint)
                _load_weights(runner, checkpoint)
            else:
                runner.load_checkpoint(checkpoint)
            metrics = runner.test()
        finally:
            runner.visualizer.close()
    # MMEngine lets every rank write this file at once, which can garble it.
    barrier()
    if runner.rank == 0:
        with atomic(f'{runner.log_dir}/{runner.timestamp}.json') as partial:
            partial.write_text(
                json.dumps(metrics, default=lambda array: array.tolist()))
    return metrics
