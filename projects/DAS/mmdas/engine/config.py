"""A run is data × method × preset; this is where they are merged."""
import copy
import difflib
import importlib
import inspect
import os
import sys
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

from mmengine.config import Config
from mmengine.runner import Runner

from ..errors import MMDASError
from .stages import rescale, timeline

CONFIGS = Path(str(files('mmdas.configs')))
PRESETS = ('small', 'full')
_SEGMENTOR = CONFIGS / '_base_/models/segmentor.py'
_LOADERS = ('train_dataloader', 'val_dataloader', 'test_dataloader')


def method_files() -> dict[str, Path]:
    """Find the shipped methods: the configs whose names have no ``_``."""
    return {
        path.stem: path
        for path in sorted(CONFIGS.glob('[a-z]*/*.py')) if '_' not in path.stem
    }


def read_config(path: str | Path) -> Config:
    """Read a config file, and import its ``custom_imports``."""
    if not Path(path).is_file():
        raise MMDASError(f'{path}: no such config file.')
    cfg = Config.fromfile(str(path), import_custom_modules=False)
    for name in cfg.get('custom_imports', {}).get('imports', ()):
        if name not in sys.modules:
            sys.path += {os.getcwd(), str(Path(path).resolve().parent)} - {
                *sys.path}
            try:
                importlib.import_module(name)
            except ImportError as error:
                raise MMDASError(
                    f'{path} imports {name}: {error}. Put the module beside '
                    'the config, in the current folder or on PYTHONPATH.'
                ) from error
    return cfg


def dataset_configs(cfg: Config) -> list[dict]:
    """Give the dataset config of each loader that there is."""
    return [cfg[name]['dataset'] for name in _LOADERS if cfg.get(name)]


def _nodes(value: Any) -> Iterator[dict]:
    """Walk all the dicts in a nested config."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _nodes(item)


def _read_method(method: str, segments: bool) -> Config:
    """Read a method's file for a task, on top of the one it ``extends``."""
    methods = method_files()
    if method not in methods and not Path(method).is_file():
        raise MMDASError(f'There is no method {method!r}. Choose one of '
                         f'{", ".join(methods)}, or give a config file.')
    path = methods.get(method, Path(method))
    if segments and (own := path.with_stem(f'{path.stem}_seg')).is_file():
        path = own
    recipe = read_config(path)
    if 'extends' in recipe:
        changes, recipe = recipe, _read_method(recipe.extends, segments)
        recipe.merge_from_dict(changes.to_dict())
    if 'model' not in recipe or 'stages' not in recipe:
        raise MMDASError(f'{path} is no method: it needs `model` and '
                         "`stages`, or a line such as extends = 'das'.")
    return recipe


def _apply_method(cfg: Config, method: str) -> None:
    """Replace the model and the stages, and fit them to the data's task."""
    segments = cfg.get('task') == 'segmentation'
    recipe = _read_method(method, segments)
    sampler = cfg.train_dataloader.sampler
    if cfg.get('method', {}).get('even'):  # It goes with the old method.
        sampler.pop('even', None)
    cfg.model, cfg.stages = recipe.model, recipe.stages
    cfg.method = dict(recipe.get('method', {}), name=Path(method).stem)
    if 'custom_imports' in recipe:
        cfg.custom_imports = recipe.custom_imports
    if segments:
        if cfg.method.get('clouds_only'):
            raise MMDASError(f'{method} classifies whole clouds, and these '
                             'data label points. Choose another method.')
        if cfg.model.type == 'CloudClassifier':
            cfg.model = {**cfg.model, **read_config(_SEGMENTOR).model}
    cfg.train_dataloader.batch_size = cfg.method.get('batch_size', 18)
    if cfg.method.get('even'):
        sampler.even = True
    if cfg.method.get('open_set') and not cfg.get('open_set'):
        set_classes(cfg, cfg.get('known_classes') or cfg.class_names, True)
    set_classes(cfg, cfg.class_names, cfg.get('open_set', False))
    _set_by_type(cfg, cfg.get('by_type', {}))


def set_classes(cfg: Config, classes: list[str], open_set: bool) -> None:
    """Name the classes in every place that needs them."""
    cfg.class_names, cfg.open_set = list(classes), open_set
    for dataset in dataset_configs(cfg):
        dataset.update(classes=list(classes), open_set=open_set)
    if open_set and cfg.get('val_dataloader'):
        cfg.val_dataloader.dataset.only = list(classes)
    if 'model' in cfg:
        cfg.model.head.num_classes = len(classes) + open_set


def _set_by_type(cfg: Config, arguments: dict[str, dict]) -> None:
    """Set arguments wherever the config has a part of their type."""
    for node in _nodes(list(cfg.values())):
        node.update(copy.deepcopy(arguments.get(node.get('type', ''), {})))


def _apply_preset(cfg: Config, name: str) -> None:
    if name not in PRESETS:
        raise MMDASError(f'--preset {name} must be one of {PRESETS}.')
    if cfg.get('preset', 'full') not in ('full', name):
        raise MMDASError(f'This config already has the {cfg.preset} preset. '
                         f'Give the original config for --preset {name}.')
    cfg.preset = name
    if name == 'full':  # The published size is the configs' own.
        return
    if 'method' not in cfg:
        raise MMDASError(f'--preset {name} resizes only the methods of MMDAS. '
                         'Leave it out, or add --method.')
    suffix = '_seg' if cfg.get('task') == 'segmentation' else ''
    preset = read_config(CONFIGS / f'_base_/presets/{name}{suffix}.py')
    _set_by_type(cfg, preset.by_type)
    cfg.train_dataloader.batch_size = preset.batch_size
    cfg.train_cfg.val_interval = preset.val_interval
    length = dict(epochs=preset.epochs, max_circles=preset.max_circles)
    rescale(cfg.stages, **length | cfg.method.get(name, {}))


def _refuse_misspelt(cfg: Config, options: dict) -> None:
    """Raise for a new top-level key that is nearly a known one."""
    known = {*cfg, *inspect.signature(Runner).parameters}
    for key in options:
        first = key.split('.')[0]
        if first not in known and (
                close := difflib.get_close_matches(first, known, 1, 0.8)):
            raise MMDASError(f'The config option {key} starts with {first!r}, '
                             f'which nothing reads. Write {close[0]!r}.')


def build_config(config: str | Path | Config,
                 method: str | None = None,
                 preset: str | None = None,
                 data_root: str | None = None,
                 epochs: int | None = None,
                 seed: int | None = None,
                 cfg_options: dict | None = None) -> Config:
    """Merge a config with a method, a preset and single options.

    Args:
        config (str | Path | Config): A whole run, or its data alone.
        method (str, optional): A method's name or file, which replaces the
            config's model and stages.
        preset (str, optional): ``'small'`` or ``'full'``.
        data_root (str, optional): The folder that holds the domains.
        epochs (int, optional): The total to shrink or stretch the stages to.
        seed (int, optional): The random seed.
        cfg_options (dict, optional): Values by dotted key, which override
            the method and the preset.
    """
    cfg = (copy.deepcopy(config) if isinstance(config, Config) else
           read_config(config))
    if 'train_dataloader' not in cfg:
        raise MMDASError(
            f'{cfg.filename} names no data. Give a pair such as '
            'configs/das/pointda_m2s.py, and this file as --method.')
    if method:
        _apply_method(cfg, method)
    if 'model' not in cfg:
        raise MMDASError(f'{cfg.filename} names no model. Add --method.')
    if method or preset not in (None, cfg.get('preset')):
        _apply_preset(cfg, preset or cfg.get('preset', 'full'))
    if data_root:
        for dataset in dataset_configs(cfg):
            dataset['data_root'] = str(data_root)
    if seed is not None:
        if not 0 <= seed < 2**32:
            raise MMDASError(f'--seed {seed} must be from 0 to 2**32 - 1.')
        cfg.randomness = dict(cfg.get('randomness', {}), seed=seed)
    _refuse_misspelt(cfg, cfg_options or {})
    cfg.merge_from_dict(cfg_options or {})
    if 'stages' in cfg:
        if epochs is not None:
            rescale(cfg.stages, epochs)
        cfg.train_cfg.max_epochs = len(timeline(cfg.stages))
    elif epochs is not None:
        cfg.train_cfg.max_epochs = epochs
    return cfg
