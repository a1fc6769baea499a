"""Find and read config files and methods."""
import importlib
import os
import sys
from importlib.resources import files
from pathlib import Path

from mmengine.config import Config

from ..errors import MMDASError
from .settings import READ, merge, refuse_unread

CONFIGS = Path(str(files('mmdas.configs')))
PRESETS = ('small', 'full')
_METHOD_KEYS = ('name', 'batch_size', 'lr', 'even', 'open_set', 'clouds_only',
                'without_source', 'epochs', *PRESETS)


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


def take_preset_options(cfg: Config, preset: str) -> None:
    """Apply, once, what a method sets for one preset alone."""
    merge(cfg, dict(cfg.get('method', {}).get(preset, {}).pop('options', {})))


def read_method(method: str, suffix: str, preset: str) -> Config:
    """Read a method's file, on top of the one that it ``extends``.

    Args:
        method (str): A shipped method's name, or a file.
        suffix (str): Ends the name of its file for the task, if it has one.
        preset (str): The preset that it will run at.
    """
    methods = method_files()
    if method not in methods and not Path(method).is_file():
        raise MMDASError(f'There is no method {method!r}. Choose one of '
                         f'{", ".join(methods)}, or give a config file.')
    path = methods.get(method, Path(method))
    if (own := path.with_stem(path.stem + suffix)).is_file():
        path = own
    recipe = read_config(path)
    # Other names may be variables, from which the file builds its settings.
    refuse_unread(recipe, READ | {'extends', 'method', 'custom_imports'},
                  str(path), only_slips=True)
    refuse_unread(recipe.get('method', {}), _METHOD_KEYS, f"{path}'s `method`")
    if 'extends' in recipe:
        changes, recipe = recipe, read_method(recipe.extends, suffix, preset)
        merge(recipe, changes.to_dict())
    if 'model' not in recipe or 'stages' not in recipe:
        raise MMDASError(f'{path} is no method: it needs `model` and '
                         "`stages`, or a line such as extends = 'das'.")
    take_preset_options(recipe, preset)
    return recipe
