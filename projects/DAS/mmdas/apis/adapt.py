"""From two folders to a config, and on to a trained model."""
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
from ..files import check_replaceable
from ..planning import Choices, Plan, Planner, Profile
from ..tasks import OBJECTS
from ..version import __version__
from .checks import load_checked, note, source_classes
from .labels import label_domains, refuse_nested_sources
from .train import train
from .work_dir import checkpoints, numbered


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
    cfg = read_config(CONFIGS / '_base_/datasets/folders.py')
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

    # The labels decide the task, and the task the number of points.
    wanted = configure(OBJECTS.name, []).train_dataloader.dataset
    reading: dict = dict(num_points=wanted.num_points, bin_columns=bin_columns)
    label_domains(pair[:1], pair[1:], labels, label_field, class_map,
                  **reading)
    task = Domain(split='train', skip_bad=True, **reading, **pair[0]).task.name
    if task != wanted.task:
        wanted = configure(task, []).train_dataloader.dataset
    sources, targets = load_checked(
        [(pair[0], ('train', 'val')), (pair[1], ('train', 'val', 'test'))],
        num_points=wanted.num_points, fields=wanted.get('fields', ()),
        task=task, **options)
    refuse_nested_sources(sources['train'], targets['test'], **reading)
    names = source_classes(sources['train'], targets['test'], classes, known)
    sources['train'].keep_classes(names)
    if classes:
        for domain in targets.values():
            domain.keep_classes(classes)
    planner = Planner(Profile.of(sources['train'], names),
                      Profile.of(targets['train']), chosen)
    plan = (planner.for_parts() if sources['train'].task.labels_points else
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
    cfg = configure(task, names)
    cfg.decisions = asdict(plan)
    if not len(sources['val']):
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
                  bin_columns=options['bin_columns'])
    load_checked([(domain, ('train', 'val', 'test'))], **options, **{
        key: value for key, value in settings.items()
        if key not in (*domain, *options)})
    names = data['classes'][:len(data['classes']) - data['open_set']]
    plan = Plan(target=settings | domain, size=settings['size'])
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


def _as_begun(cfg: Config, folder: Path) -> Config:
    """Give the config that another release began this run with, if one did:
    today's recipe could not continue its checkpoints."""
    if not (path := folder / 'config.py').is_file():
        return cfg
    saved = read_config(path)

    def run(config: Config) -> tuple:
        return (config.method.name,
                config.train_dataloader.dataset.target['name'])

    if saved.get('release') == __version__ or run(saved) != run(cfg):
        return cfg
    note(f'another release began this run, so it continues as {path} says.')
    return build_config(saved, device=cfg.get('device'))


def _run(cfg: Config, work_dir: str | Path | None, resume: bool,
         *inputs: str | Path) -> dict:
    name = '-to-'.join(Path(os.path.abspath(path)).stem for path in inputs)
    default = Path('work_dirs', f'{name}-{cfg.method.name}')
    folder = Path(work_dir or numbered(default, resume))
    cfg.release = __version__
    if resume and checkpoints(folder):
        cfg = _as_begun(cfg, folder)
    elif not checkpoints(folder):
        check_replaceable(folder / 'config.py', option='--work-dir')
    cfg.work_dir, cfg.resume, cfg.quiet = str(folder), resume and 'auto', True
    cfg.default_hooks.history.progress_bar = True
    for line in cfg.get('decisions', {}).get('lines', ()):
        print(line)
    print(f'Training {cfg.method.name} with the {cfg.preset} preset, into '
          f'{cfg.work_dir}', flush=True)
    return dict(train(cfg), work_dir=cfg.work_dir)


def adapt(source: str | Path,
          target: str | Path,
          work_dir: str | Path | None = None,
          resume: bool = False,
          **options: Any) -> dict:
    """Train a model for a target domain from a labelled source domain.

    Args:
        source (str | Path): The labelled clouds.
        target (str | Path): The clouds to adapt to.
        work_dir (str | Path, optional): By default a new folder under
            ``work_dirs``.
        resume (bool): Continue the run in that folder.
        **options: Arguments of :func:`pair_config`.

    Returns:
        dict: The contents of ``result.json``, and the ``work_dir``.
    """
    return _run(pair_config(source, target, **options), work_dir, resume,
                source, target)


def adapt_model(model: str | Path,
                target: str | Path,
                work_dir: str | Path | None = None,
                resume: bool = False,
                **options: Any) -> dict:
    """As :func:`adapt`, from a model file in place of the source data.

    The options are the arguments of :func:`model_config`.
    """
    return _run(model_config(model, target, **options), work_dir, resume,
                model, target)
