"""From two folders to a config, and on to a trained model."""
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from mmengine.config import Config

from ..datasets import Domain
from ..datasets.preprocess import UNITS
from ..engine import build_config
from ..engine.config import CONFIGS, dataset_configs, read_config, set_classes
from ..engine.model_file import checked_architecture, read_model_file
from ..errors import MMDASError
from .checks import check_up_axes, load_checked, source_classes
from .train import train
from .work_dir import numbered, refuse_overwriting

DEFAULT_METHOD = 'das'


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
        dataset.update(options)
    set_classes(cfg, list(classes), open_set)
    if 'none' in (target.get('up'), (source or {}).get('up')):
        cfg.data_preprocessor.augmentations[0]['any_axis'] = True
    cfg.quiet = True
    cfg.default_hooks.history.progress_bar = True
    return cfg


def _without_validation(cfg: Config) -> None:
    cfg.val_dataloader = cfg.val_evaluator = cfg.val_cfg = None


def _work_dir(given: str | Path | None, default: str, resume: bool) -> Path:
    folder = Path(given or numbered(Path('work_dirs', default), resume))
    if not resume:
        refuse_overwriting(folder)
    return folder


def _run(cfg: Config, folder: Path, resume: bool) -> dict:
    cfg.work_dir, cfg.resume = str(folder), resume
    print(f'Training {cfg.method.name} with the {cfg.preset} preset, into '
          f'{folder}', flush=True)
    return dict(train(cfg), work_dir=str(folder))


def adapt(source: str | Path,
          target: str | Path,
          method: str | None = None,
          preset: str | None = None,
          classes: Sequence[str] | None = None,
          known: Sequence[str] | None = None,
          source_up: str | None = None,
          target_up: str | None = None,
          keep_size: bool = False,
          source_unit: str | None = None,
          target_unit: str | None = None,
          bin_columns: int | None = None,
          skip_bad: bool = False,
          epochs: int | None = None,
          seed: int | None = None,
          work_dir: str | Path | None = None,
          resume: bool = False,
          cfg_options: dict | None = None) -> dict:
    """Train a model for a target domain from a labelled source domain.

    The arguments are the options of ``mmdas adapt``; see
    ``docs/own-data.md``.

    Returns:
        dict: The contents of ``result.json``, and the ``work_dir``.
    """
    method = method or DEFAULT_METHOD
    if preset is None:
        preset = 'full' if torch.cuda.is_available() else 'small'
        if preset == 'small':
            print('There is no GPU, so the small preset is used; --preset '
                  'full gives the published size.')
    if keep_size != bool(source_unit) or keep_size != bool(target_unit):
        raise MMDASError('--keep-size, --source-unit and --target-unit go '
                         'together: sizes compare only in known units.')
    domains = (_domain(source, up=source_up, unit=source_unit),
               _domain(target, up=target_up, unit=target_unit))
    pair = '-to-'.join(Path(domain['name']).stem for domain in domains)
    folder = _work_dir(work_dir, f'{pair}-{Path(method).stem}', resume)
    options: dict = dict(bin_columns=bin_columns, skip_bad=skip_bad)

    def configure(task: str, names: Sequence[str]) -> Config:
        data = _data_config(*domains, task, names, bool(known), only=classes,
                            **options)
        return build_config(data, method, preset, epochs=epochs, seed=seed,
                            cfg_options=cfg_options)

    def load(cfg: Config) -> list[dict[str, Domain]]:
        return load_checked(
            [(domains[0], ('train', 'val')), (domains[1], ('train', 'test'))],
            num_points=cfg.train_dataloader.dataset.num_points, **options)

    # The task decides the number of points, and the labels decide the task.
    task = 'classification'
    sources, targets = load(configure(task, []))
    if sources['train'].per_point:
        task = 'segmentation'
        sources, targets = load(configure(task, []))
    names = source_classes(sources['train'], targets['test'], classes, known)
    if classes:
        targets['train'].keep_classes(classes)
    sources['train'].keep_classes(names)
    check_up_axes(sources['train'], targets['train'], source_up, target_up)
    if keep_size:
        radii = sources['train'].store.radii[sources['train'].rows]
        options['size'] = float(
            np.quantile(radii, 0.9) * UNITS[domains[0]['unit']])
    cfg = configure(task, names)
    if not len(sources['val']):
        _without_validation(cfg)
    return _run(cfg, folder, resume)


def adapt_model(model: str | Path,
                target: str | Path,
                method: str | None = None,
                classes: Sequence[str] | None = None,
                target_up: str | None = None,
                target_unit: str | None = None,
                bin_columns: int | None = None,
                skip_bad: bool = False,
                epochs: int | None = None,
                seed: int | None = None,
                work_dir: str | Path | None = None,
                resume: bool = False,
                cfg_options: dict | None = None) -> dict:
    """Adapt a trained model to a new target, with no source data.

    It runs the method's pseudo-label stage alone. The up axis and the unit
    default to those of the model's earlier target.

    Returns:
        dict: The contents of ``result.json``, and the ``work_dir``.
    """
    meta = read_model_file(model)['meta']
    data, architecture = meta['dataset_meta'], meta['model']
    settings = data['preprocessing']
    domain = _domain(target, up=target_up or settings['up'],
                     unit=target_unit or settings['unit'])
    folder = _work_dir(work_dir, f'{Path(domain["name"]).stem}-adapted', resume)
    options = dict(bin_columns=bin_columns or settings['bin_columns'],
                   num_points=settings['num_points'], skip_bad=skip_bad,
                   normalize=settings['normalize'])
    load_checked([(domain, ('train', 'test'))], **options)
    segments = architecture['type'] == 'PartSegmentor'
    names = data['classes'][:len(data['classes']) - data['open_set']]
    cfg = build_config(
        _data_config(None, domain, 'segmentation' if segments else
                     'classification', names, data['open_set'], only=classes),
        method or ('os-das' if data['open_set'] else 'das'), meta['preset'],
        seed=seed)
    _without_validation(cfg)
    for dataset in dataset_configs(cfg):
        dataset.update(options, size=settings['size'])
    cfg.stages = {
        name: dict(stage, objectives=dict(pseudo=1.0))
        for name, stage in cfg.stages.items() if stage.get('selector')
    }
    if not cfg.stages:
        raise MMDASError(f'{method} needs source data in every stage. With '
                         '--from, choose a method such as das or spl.')
    cfg.model = dict(checked_architecture(architecture),
                     objectives=dict(pseudo=cfg.model.objectives.pseudo))
    cfg.start_from = os.path.abspath(model)
    cfg = build_config(cfg, epochs=epochs, cfg_options=cfg_options)
    print(f'The up axis of the target is taken as {domain["up"]}.')
    return _run(cfg, folder, resume)
