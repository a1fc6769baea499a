"""Train and test a config; every entry point ends here."""
import json
import platform
from importlib.metadata import version
from pathlib import Path

import mmcv
import torch
from mmengine.config import Config
from mmengine.dist import broadcast_object_list
from mmengine.runner import Runner

from ..datasets import DomainDataset
from ..engine import HistoryHook, SelfPacedPseudoLabelHook, build_runner
from ..engine.model_file import (
    describe,
    load_model,
    plain,
    predicting_weights,
    read_model_file,
    save_model,
)
from ..engine.runner import join_ranks
from ..engine.self_paced_hook import unwrap
from ..engine.stages import parse_stages
from ..errors import MMDASError
from ..files import atomic
from ..models import TaskModel
from ..version import __version__
from .outcome import Outcome
from .report import write_run_report
from .table import rows_for, write_table
from .work_dir import claim, latest_checkpoint, preserved, refuse_overwriting


def _load_weights(runner: Runner, path: str) -> None:
    """Load a model file's backbone and head, and whatever else fits."""
    model, weights = unwrap(runner.model), read_model_file(path)['state_dict']
    predicting_weights(weights, model, path)
    model.load_state_dict(
        {key: weights[key] for key, value in model.state_dict().items()
         if key in weights and weights[key].shape == value.shape},
        strict=False)


def train(cfg: Config) -> dict:
    """Train, then score the last weights and write the run's files.

    Args:
        cfg (Config): A config with a ``work_dir``; see ``build_config``.

    Returns:
        dict: The contents of ``result.json``; empty for one of mmdet3d's own
        models, which leaves its checkpoints alone.
    """
    folder = Path(cfg.work_dir)
    if cfg.get('resume') and not cfg.get('load_from'):
        checkpoint = latest_checkpoint(folder)
        cfg.load_from = checkpoint and str(checkpoint)
        cfg.resume = checkpoint is not None
    if not cfg.get('resume'):
        refuse_overwriting(folder)
    elif 'method' in cfg:
        read_model_file(cfg.load_from)  # For its clear errors.
    join_ranks(cfg)
    with claim(folder):
        # The Runner saves its config before a changed run can be refused.
        with preserved(folder.glob('*.py') if cfg.resume else ()):
            runner = build_runner(cfg)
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
            return _finish(runner, target)
        finally:
            runner.visualizer.close()


def _hook(runner: Runner, kind: type) -> object:
    return next((hook for hook in runner.hooks if isinstance(hook, kind)),
                None)


def _model_before_last_stage(runner: Runner) -> TaskModel | None:
    stages = parse_stages(runner.cfg.stages) if 'stages' in runner.cfg else []
    path = (Path(runner.work_dir, f'{stages[-2].name}.pth')
            if len(stages) > 1 else runner.cfg.get('start_from'))
    # Rank 0 alone is sure to see the file.
    models = [load_model(path)[0]
              if runner.rank == 0 and path and Path(path).exists() else None]
    broadcast_object_list(models)
    device = unwrap(runner.model).data_preprocessor.device
    return models[0] and models[0].to(device)


def _finish(runner: Runner, target: DomainDataset) -> dict:
    """Read the target's test labels, for the first time, and write it all."""
    cfg, folder = runner.cfg, Path(runner.work_dir)
    model, pair = unwrap(runner.model), runner.train_dataloader.dataset
    if runner.rank == 0:
        save_model(folder / 'model.pth', model, describe(cfg, pair.metainfo))
    earlier = _model_before_last_stage(runner)
    after = Outcome.of(model, target)
    before = earlier and Outcome.of(earlier, target)
    history = _hook(runner, HistoryHook)
    result = plain(
        dict(
            after.scored(), metrics_before=before
            and before.scored()['metrics'], **target.metainfo,
            method=cfg.get('method',
                           {}).get('name'), preset=cfg.get('preset', 'full'),
            domains=dict(source=pair.source and pair.source.domain.name,
                         target=target.domain.name),
            clouds=dict(pair.sizes, predicted=len(target)), seed=runner.seed,
            epochs=runner.max_epochs, processes=runner.world_size,
            device=(torch.cuda.get_device_name()
                    if torch.cuda.is_available() else
                    f'CPU, {torch.get_num_threads()} thread(s) per process'),
            versions=dict(
                {
                    name: version(name)
                    for name in ('torch', 'mmengine', 'mmdet3d')
                }, mmcv=mmcv.__version__, mmdas=__version__,
                python=platform.python_version()),
            wall_time=getattr(history, 'wall_time', None), circles=getattr(
                _hook(runner, SelfPacedPseudoLabelHook), 'circles',
                []), curves=getattr(history, 'curves', {})))
    if runner.rank == 0:
        write_table(folder / 'predictions.csv', (
            row for i, scores in enumerate(after.scores) for row in rows_for(
                target.domain.cloud_name(i), scores, result['classes'])))
        with atomic(folder / 'result.json') as partial:
            partial.write_text(json.dumps(result, indent=1))
        runner.logger.info(f'Target: {summarize(result)}. Files: {folder}')
    if cfg.get('report', True):
        write_run_report(folder / 'report.html', result, model, earlier,
                         pair.source, after, before)
    return result


def summarize(result: dict) -> str:
    """Put a run's scores into one line."""
    return ', '.join(
        f'{name} {value:.1f}' for name, value in result['metrics'].items()
    ) or 'no labels that match the classes, so no score'


def test(cfg: Config, checkpoint: str) -> dict:
    """Score a model file or checkpoint on a config's test split."""
    runner = build_runner(cfg)
    try:
        if not isinstance(unwrap(runner.model), TaskModel):
            runner.load_checkpoint(checkpoint)
            return runner.test()
        saved = read_model_file(checkpoint)['meta']['dataset_meta']['classes']
        given = runner.test_dataloader.dataset.metainfo['classes']
        if saved != given:
            raise MMDASError(
                f'{checkpoint} knows the classes {saved}, but the config has '
                f'{given}. Use the config that it was trained with.')
        _load_weights(runner, checkpoint)
        return runner.test()
    finally:
        runner.visualizer.close()
