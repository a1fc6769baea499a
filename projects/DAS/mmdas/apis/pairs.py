"""From folders, or a model and a folder, to the config of a run."""
import os
from collections.abc import Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from mmengine.config import Config

from ..datasets import Domain
from ..engine import build_config
from ..engine.config_files import CONFIGS, read_config
from ..engine.device import choose_device
from ..engine.model_file import adopt_model, read_model_file
from ..engine.settings import dataset_configs, set_classes
from ..errors import MMDASError
from ..planning import Choices, Plan, Planner, Profile
from ..planning.scenes import plan_scenes, scene_grid
from ..tasks import OBJECTS, PARTS, SCENES, get_task
from .checks import load_checked, source_classes
from .labels import label_domains, refuse_nested_sources

_TASKS = dict(objects=OBJECTS, parts=PARTS, scenes=SCENES)


def default_preset(device: str | None = None, published: bool = False) -> str:
    """Choose ``full`` for a ``published`` table on a GPU, and otherwise
    ``small``, the size at which the default method has been measured."""
    if published and choose_device(device).type == 'cuda':
        return 'full'
    print('The small preset is used; --preset full gives the published size.')
    return 'small'


def _domain(path: str | Path, **options: object) -> dict:
    given = {key: value for key, value in options.items() if value is not None}
    return dict(name=os.path.abspath(os.path.expanduser(path)), **given)


def _data_config(source: dict | None, target: dict, task: str,
                 classes: Sequence[str], open_set: bool,
                 **options: object) -> Config:
    name = 'folders_scene' if get_task(task).tiled else 'folders'
    cfg = read_config(CONFIGS / f'_base_/datasets/{name}.py')
    # The Runner saves its config under the name of the file.
    cfg = Config(cfg.to_dict(), cfg.text, filename='config.py')
    cfg.task = task
    cfg.train_dataloader.dataset.update(source=source, target=target)
    cfg.val_dataloader.dataset.domain = source
    cfg.test_dataloader.dataset.domain = target
    for dataset in dataset_configs(cfg):
        dataset.update(options, task=task)
    set_classes(cfg, list(classes), open_set)
    return cfg


def _drop_validation(cfg: Config) -> None:
    cfg.val_dataloader = cfg.val_evaluator = cfg.val_cfg = None


def pair_config(source: str | Path,
                target: str | Path,
                method: str | None = None,
                preset: str | None = None,
                classes: Sequence[str] | None = None,
                known: Sequence[str] | None = None,
                bin_columns: int | None = None,
                skip_bad: bool = False,
                labels: str | Path | None = None,
                label_field: str | None = None,
                class_map: str | Path | None = None,
                **settings: Any) -> Config:
    """Check a source and a target, and build the config of a run on them.

    The arguments are the options of ``mmdas adapt``. ``settings`` are the
    ``Choices``, such as ``target_up``, and the arguments of ``build_config``,
    such as ``epochs``, ``points`` and ``cfg_options``.
    """
    method = method or ('os-das-plus' if known else 'das-plus')
    preset = preset or default_preset()
    chosen = Choices(**{f.name: settings.pop(f.name, None)
                        for f in fields(Choices)})
    pair = (_domain(source, up=chosen.source_up),
            _domain(target, up=chosen.target_up))
    options: dict = dict(bin_columns=bin_columns, skip_bad=skip_bad)

    def configure(task: str, names: Sequence[str]) -> Config:
        data = _data_config(*pair, task, names, bool(known), only=classes,
                            **options)
        return build_config(data, method, preset, **settings)

    if chosen.task not in (None, *_TASKS):
        raise MMDASError(f'--task {chosen.task} must be one of {list(_TASKS)}.')
    grid = None if labels else scene_grid(*pair, chosen, bin_columns,
                                          label_field)
    task = SCENES if grid else _TASKS.get(chosen.task or '')
    # The labels decide the task, and the task the number of points.
    wanted = configure((task or OBJECTS).name, []).train_dataloader.dataset
    reading: dict = dict(num_points=wanted.num_points, bin_columns=bin_columns)
    if grid:
        options['grid'] = reading['grid'] = grid
    label_domains(pair[:1], pair[1:], labels, label_field, class_map,
                  **reading)
    task = task or Domain(split='train', skip_bad=True, **reading,
                          **pair[0]).task
    if task.name != wanted.task:
        wanted = configure(task.name, []).train_dataloader.dataset
    sources, targets = load_checked(
        [(pair[0], ('train', 'val')[:2 - task.tiled]),
         (pair[1], ('train', 'val', 'test'))],
        num_points=wanted.num_points, fields=wanted.get('fields', ()),
        task=task.name, **options)
    refuse_nested_sources(sources['train'], targets['test'], **reading)
    names = source_classes(sources['train'], targets['test'], classes, known)
    sources['train'].keep_classes(names)
    if classes:
        for domain in targets.values():
            domain.keep_classes(classes)
    if task.tiled:
        plan = plan_scenes(sources['train'], targets['train'], names,
                           chosen.thin)
        options['codes'] = plan.codes
    else:
        planner = Planner(Profile.of(sources['train'], names),
                          Profile.of(targets['train']), chosen)
        plan = (planner.for_parts() if task.labels_points else
                planner.for_objects())
    if (plan.points or 0) >= wanted.num_points:
        plan.points = None
    pair[0].update(plan.source)
    pair[1].update(plan.target)
    if plan.scanner:
        pair[0]['scanner'] = plan.scanner
    if plan.size:
        options['size'] = plan.size
    settings['plan'] = plan.settings()
    cfg = configure(task.name, names)
    cfg.decisions = asdict(plan)
    if not len(sources.get('val', ())):
        _drop_validation(cfg)
    return cfg


def model_config(model: str | Path,
                 target: str | Path,
                 method: str | None = None,
                 classes: Sequence[str] | None = None,
                 target_up: str | None = None,
                 target_unit: str | None = None,
                 bin_columns: int | None = None,
                 skip_bad: bool = False,
                 label_field: str | None = None,
                 class_map: str | Path | None = None,
                 epochs: int | None = None,
                 seed: int | None = None,
                 device: str | None = None,
                 cfg_options: dict | None = None) -> Config:
    """Build the config of a method's pseudo-label stage alone, on a model.

    The arguments are the options of ``mmdas adapt --from``. The up axis and
    the unit default to those of the model's earlier target.
    """
    meta = read_model_file(model)['meta']
    data = meta['dataset_meta']
    settings = data['preprocessing']
    domain = _domain(target, up=target_up or settings['up'],
                     unit=target_unit or settings['unit'])
    print(f'The up axis of the target is taken as {domain["up"]}.')
    options: dict = dict(bin_columns=bin_columns or settings['bin_columns'],
                         skip_bad=skip_bad)
    label_domains([], [domain], None, label_field, class_map,
                  num_points=settings['num_points'],
                  bin_columns=options['bin_columns'], grid=settings.get('grid'))
    load_checked([(domain, ('train', 'val', 'test'))], **options, **{
        key: value for key, value in settings.items()
        if key not in (*domain, *options)})
    names = data['classes'][:len(data['classes']) - data['open_set']]
    plan = Plan(target=settings | domain, size=settings['size'],
                grid=settings.get('grid'))
    cfg = build_config(
        _data_config(None, domain, data['task'], names, data['open_set'],
                     only=classes, **options),
        method or 'das-plus', meta['preset'], seed=seed, device=device,
        plan=plan.settings())
    _drop_validation(cfg)
    alone = cfg.method.get('without_source', {})
    stages = {name: {**stage, **alone.get(name, {}), 'adapters': True,
                     'after': None}
              for name, stage in cfg.stages.items() if stage}
    cfg.stages = {name: stage for name, stage in stages.items()
                  if list(stage['objectives']) == ['pseudo']}
    if not cfg.stages:
        raise MMDASError(f'{method} needs source data in every stage. With '
                         '--from, choose das-plus, das, spl or os-das.')
    objectives = dict(pseudo=cfg.model.objectives.pseudo)
    adopt_model(cfg, meta)
    cfg.model.update(neck=None, objectives=objectives)
    cfg.start_from = os.path.abspath(model)
    return build_config(cfg, epochs=epochs, cfg_options=cfg_options)
