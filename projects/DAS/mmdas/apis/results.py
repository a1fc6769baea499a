"""Score a finished run, and write its files."""
import json
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mmcv
import torch
from mmengine.runner import Runner

from ..engine import HistoryHook, SelfPacedPseudoLabelHook
from ..engine.device import on_gpu
from ..engine.model_file import describe, load_model, plain, save_model
from ..engine.ranks import on_rank_zero, unwrap
from ..engine.stages import parse_stages
from ..evaluation.label_free import collapse_warnings
from ..files import output
from ..models import TaskModel
from ..planning.scenes import is_surveyed
from ..version import __version__
from .answering import check_answers
from .doubts import DOUBT_COLUMNS, find_doubts
from .estimate import Estimate, estimate
from .evidence import gather
from .gauging import fit_gauge
from .outcomes import CloudOutcome
from .report import write_run_report
from .scene_estimate import estimate_scenes
from .scene_outcomes import SceneOutcome
from .table import write_table
from .verdict import verdict


def summarize(result: dict) -> str:
    """Put a run's scores into one line."""
    scores = [f'{name} {x:.1f}' for name, x in result['metrics'].items()]
    line = ', '.join(scores) or 'no labels that match the classes, so no score'
    if (guess := result['estimated_accuracy']) is None:
        return line
    return f'{line}; accuracy estimated without labels: about {guess:.0f}%'


def _model_before_last_stage(runner: Runner) -> TaskModel | None:
    pair = runner.train_dataloader.dataset
    for hook in runner.hooks:
        ruling = getattr(hook, 'ruling', None)
        if ruling and not ruling.kept and not pair.size('answers'):
            return unwrap(runner.model)  # It has not been adapted.
    stages = parse_stages(runner.cfg.stages) if 'stages' in runner.cfg else []
    path = (Path(runner.work_dir, f'{stages[-2].name}.pth')
            if len(stages) > 1 else runner.cfg.get('start_from'))
    # Rank 0 alone is sure to see the file.
    model, meta = on_rank_zero(lambda: load_model(path) if path and Path(
        path).exists() else (None, {}))
    classes = pair.metainfo['classes']
    if not model or meta['dataset_meta']['classes'] != classes:
        return None
    return model.to(unwrap(runner.model).data_preprocessor.device)


def _circumstances(runner: Runner) -> dict:
    """Say what ran, where, and how it went."""
    pair = runner.train_dataloader.dataset
    target = runner.test_dataloader.dataset
    hooks: dict[type, Any] = {type(hook): hook for hook in runner.hooks}
    history = hooks.get(HistoryHook)
    versions = {name: version(name)
                for name in ('torch', 'mmengine', 'mmdet3d')}
    return dict(
        target.metainfo,
        method=runner.cfg.get('method', {}).get('name'),
        preset=runner.cfg.get('preset', 'full'),
        plan=runner.cfg.get('decisions'),
        domains=dict(
            source=' + '.join(x.domain.name for x in pair.sources) or None,
            target=None if runner.cfg.get('stand_in') else target.domain.name),
        recipe=runner.cfg.get('recipe'),
        clouds=dict(pair.sizes, predicted=len(target)),
        seed=runner.seed,
        epochs=runner.max_epochs,
        processes=runner.world_size,
        device=(torch.cuda.get_device_name() if on_gpu() else
                f'CPU, {torch.get_num_threads()} thread(s) per process'),
        versions=dict(versions, mmcv=mmcv.__version__, mmdas=__version__,
                      python=platform.python_version()),
        wall_time=history and history.wall_time,
        circles=getattr(hooks.get(SelfPacedPseudoLabelHook), 'circles', []),
        self_training=getattr(hooks.get(SelfPacedPseudoLabelHook),
                              'self_training', None),
        curves=history.curves if history else {})


def _judge(runner: Runner,
           earlier: TaskModel | None) -> tuple[Estimate, float]:
    """Estimate the accuracy, and write the model with its gauge. Give the
    estimate and the temperature."""
    model, pair = unwrap(runner.model), runner.train_dataloader.dataset
    path = Path(runner.work_dir, 'model.pth')
    meta = describe(runner.cfg, pair.metainfo)
    save_model(path, model, meta)  # Whatever goes wrong below.
    if model.task.tiled:
        found, heat = estimate_scenes(model, earlier, pair.domains['target'],
                                      pair.source)
        save_model(path, model, meta, dict(temperature=heat))
        return found, heat
    held_out = model.task.labels_points and runner.cfg.get('val_dataloader')
    source = [runner.val_dataloader.dataset] if held_out else pair.sources
    evidence = gather(model, None if earlier is model else earlier,
                      pair.domains['target'], source)
    found = estimate(evidence, pair.metainfo['open_set'])
    gauge = fit_gauge(model.task, evidence, found.accuracy)
    seen = pair.domains['target'].domain
    gauge.update(radius=float(seen.store.radii.max()),
                 surveyed=any(map(is_surveyed, seen.usable)))
    if pair.sensor:  # Real scans must not be unknown for being real.
        gauge = dict(temperature=gauge['temperature'])
    save_model(path, model, meta, gauge)
    return found, gauge['temperature']


def finish(runner: Runner) -> dict:
    """Score the target's test split, and write the model and the results.

    Every rank must call this. It returns the contents of ``result.json``.
    """
    folder, model = Path(runner.work_dir), unwrap(runner.model)
    pair = runner.train_dataloader.dataset
    target = runner.test_dataloader.dataset
    earlier = _model_before_last_stage(runner)
    doubts = find_doubts(model, pair, runner.cfg)
    for doubt in doubts or ():  # They would be counted against the model.
        doubt.dataset.labels[doubt.cloud] = -1
    found, temperature = on_rank_zero(lambda: _judge(runner, earlier))
    if pair.sensor:
        found = Estimate(found.signs, 'no target cloud was seen')
    outcome: Any = (SceneOutcome if model.task.tiled else CloudOutcome)(
        model, earlier, target, temperature)
    result = plain(dict(
        outcome.entries(), **found.entries(),
        warnings=collapse_warnings(outcome.answers, target.metainfo['classes'],
                                   model.task.things),
        checked=check_answers(model, runner.cfg),
        **_circumstances(runner)))
    result['doubted'] = None if doubts is None else len(doubts)
    result['verdict'] = verdict(result, found, outcome.change())
    if runner.rank == 0:
        write_table(folder / 'predictions.csv', model.task.columns,
                    outcome.rows(result['classes']), None)
        if doubts:
            write_table(folder / 'doubts.csv', DOUBT_COLUMNS,
                        (doubt.row for doubt in doubts), None)
        with output(folder / 'result.json', None) as partial:
            partial.write_text(json.dumps(result, indent=1))
        runner.logger.info(f'Target: {summarize(result)}. Files: {folder}')
        runner.logger.info(result['verdict'])
        for warning in result['warnings']:
            runner.logger.warning(warning)
        if runner.cfg.get('report', True):
            write_run_report(folder / 'report.html', result, model, earlier,
                             pair.sources, outcome, doubts or [])
    return result
