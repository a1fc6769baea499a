"""A run is data × method × preset; this is where they are merged.

Settings layer one way: defaults, preset, plan, method, command line.
"""
import copy
from pathlib import Path

from mmengine.config import Config

from ..errors import MMDASError
from ..tasks import Task, get_task
from .config_files import (
    CONFIGS,
    PRESETS,
    read_config,
    read_method,
    take_preset_options,
)
from .settings import (
    READ,
    dataset_configs,
    lay,
    set_classes,
    settle,
    typed_parts,
)
from .stages import record_order, rescale, timeline

BACKBONES = dict(dgcnn='AdapterDGCNN', pointnet='PointNet',
                 pointnext='PointNeXt')
_METHOD = ('model', 'stages')


def _read_preset(cfg: Config, name: str, task: Task) -> Config:
    """Read a preset, with its ``by_type`` on top of the data's."""
    if name not in PRESETS:
        raise MMDASError(f'--preset {name} must be one of {PRESETS}.')
    path = CONFIGS / f'_base_/presets/{name}.py'
    own = path.with_stem(name + task.suffix)
    preset = read_config(own if own.is_file() else path)
    target = cfg.train_dataloader.dataset.get('target')
    by_type = Config(copy.deepcopy(cfg.get('by_type', {})))
    if isinstance(target, str):
        by_type.merge_from_dict(cfg.get('by_target', {}).get(target, {}))
    by_type.merge_from_dict(preset.by_type)
    preset.by_type = by_type.to_dict()
    return preset


def _fill(cfg: Config, preset: Config) -> None:
    """Give the method's parts the arguments that they leave open."""
    for part, arguments in typed_parts([cfg.get(key) for key in _METHOD],
                                       preset.by_type):
        part.update(arguments | part)


def _empty(cfg: Config, preset: Config) -> None:
    """Undo :func:`_fill`, so that another preset can."""
    for part, arguments in typed_parts([cfg.get(key) for key in _METHOD],
                                       preset.by_type):
        for name in [n for n in arguments if part.get(n, ()) == arguments[n]]:
            del part[name]


def _apply_preset(cfg: Config, preset: Config) -> None:
    """Override the defaults outside the method."""
    rest = [value for key, value in cfg.items() if key not in _METHOD]
    for part, arguments in typed_parts(rest, preset.by_type):
        part.update(arguments)
    if 'val_interval' in preset:
        cfg.train_cfg.val_interval = preset.val_interval
    if 'batch_size' in preset:
        _set_batch_size(cfg, preset.batch_size)
    if 'lr' in preset and 'lr' not in cfg.get('method', {}):
        cfg.optim_wrapper.optimizer.lr = preset.lr


def _set_batch_size(cfg: Config, size: int) -> None:
    """Set the batch size that the learning rate is meant for."""
    cfg.train_dataloader.batch_size = size
    cfg.merge_from_dict({'auto_scale_lr.base_batch_size': size})


def _forget_method(cfg: Config) -> None:
    """Take out a config's method, with what it set elsewhere."""
    old = cfg.pop('method', {})
    if old.get('even'):
        cfg.train_dataloader.sampler.pop('even', None)
    if 'lr' in old:
        defaults = read_config(CONFIGS / '_base_/default_runtime.py')
        cfg.optim_wrapper.optimizer.lr = defaults.optim_wrapper.optimizer.lr
    fields = cfg.get('model', {}).get('fields')  # The datasets give them.
    cfg.model = dict(fields=fields) if fields else {}
    cfg.stages = {}


def _apply_method(cfg: Config, recipe: Config, task: Task) -> None:
    """Lay a method over the config, and fit it to the data's task."""
    about = recipe.method
    if about.get('clouds_only') and task.labels_points:
        raise MMDASError(f'{about.name} classifies whole clouds, and these '
                         'data label points. Choose another method.')
    if task.tiled and recipe.model.type != task.model['type'] and any(
            o and dict(o, streams=0) != dict(type='LabelObjective', streams=0)
            for o in recipe.model.get('objectives', {}).values()):
        raise MMDASError(f'{about.name} is made for single objects, and these '
                         'are scenes. Choose das-plus, spl, dacs, source-only '
                         'or oracle.')
    if recipe.model.type == 'CloudClassifier' != task.model['type']:
        recipe.model = {**recipe.model, **copy.deepcopy(task.model)}
    cfg.method = about
    if 'custom_imports' in recipe:
        cfg.custom_imports = recipe.custom_imports
    if about.get('even'):
        cfg.train_dataloader.sampler.even = True
    if 'lr' in about:
        cfg.optim_wrapper.optimizer.lr = about.lr
    # A whole run's file may serve as a method, without its data.
    keys = _METHOD if 'task' in recipe else READ
    lay(cfg, {k: v for k, v in recipe.to_dict().items() if k in keys},
        about.name)
    if about.get('open_set') and not cfg.get('open_set'):
        set_classes(cfg, cfg.get('known_classes') or cfg.class_names, True)
    set_classes(cfg, cfg.class_names, cfg.get('open_set', False))


def _assemble(cfg: Config, method: str | None, name: str | None,
              plan: dict | None) -> Config:
    """Apply the preset, the plan and the method; give the preset."""
    task, was = get_task(cfg.get('task', 'classification')), cfg.get('preset')
    name = name or was or 'full'
    preset = _read_preset(cfg, name, task)
    if was not in (None, 'full', name):
        raise MMDASError(f'This config already has the {was} preset. Give '
                         f'the original config for --preset {name}.')
    cfg.preset = name
    if plan is not None:
        cfg.plan = plan
    planned = dict(cfg.get('plan', {}))
    preset.merge_from_dict(dict(by_type=planned.pop('by_type', {})))
    if not method and name == was:
        lay(cfg, planned if plan else {}, 'The plan')
        return preset
    if method:
        recipe = read_method(method, task.suffix, name)
        recipe.method = dict(recipe.get('method', {}), name=Path(method).stem)
        _forget_method(cfg)
        _set_batch_size(cfg, recipe.method.get('batch_size', 18))
    else:
        if was:
            _empty(cfg, _read_preset(cfg, was, task))
        take_preset_options(cfg, name)
    _apply_preset(cfg, preset)
    cfg.method = cfg.get('method', {})
    lay(cfg, planned, 'The plan')
    if method:
        _apply_method(cfg, recipe, task)
    asked = method and recipe.get('train_cfg', {}).get('max_epochs')
    if 'epochs' in preset and not asked:
        length = dict(epochs=preset.epochs, max_circles=preset.max_circles)
        rescale(cfg.stages, **length | cfg.method.get(name, {}))
    return preset


def build_config(config: str | Path | Config,
                 method: str | None = None,
                 preset: str | None = None,
                 data_root: str | None = None,
                 epochs: int | None = None,
                 seed: int | None = None,
                 cfg_options: dict | None = None,
                 *,
                 plan: dict | None = None,
                 points: int | None = None,
                 backbone: str | None = None,
                 init: str | Path | None = None,
                 device: str | None = None) -> Config:
    """Merge a config with a preset, a plan, a method and single options.

    Args:
        config (str | Path | Config): A whole run, or its data alone.
        method (str, optional): A method's name or file, which replaces the
            config's model and stages.
        preset (str, optional): ``'small'`` or ``'full'``.
        data_root (str, optional): The folder that holds the domains.
        epochs (int, optional): The total to shrink or stretch the stages to.
        seed (int, optional): The random seed.
        cfg_options (dict, optional): Values by dotted key, which override
            all of the others but ``epochs``.
        plan (dict, optional): Values by dotted key that suit the data, and a
            ``by_type`` that is laid over the preset's.
        points (int, optional): The points that the network takes of a cloud.
        backbone (str, optional): A key of ``BACKBONES``, or a registered type.
        init (str | Path, optional): A model file, to start from what fits.
        device (str, optional): ``'cpu'``, ``'cuda'`` or ``'cuda:N'``.
    """
    cfg = (copy.deepcopy(config) if isinstance(config, Config) else
           read_config(config))
    if 'train_dataloader' not in cfg:
        raise MMDASError(
            f'{cfg.filename} names no data. Give a pair such as '
            'configs/das/pointda_m2s.py, and this file as --method.')
    if 'model' not in cfg and not method:
        raise MMDASError(f'{cfg.filename} names no model. Add --method.')
    ours = bool(method or 'method' in cfg)
    if not ours and (preset not in (None, 'full') or backbone):
        raise MMDASError('--preset and --backbone change only the methods of '
                         'MMDAS. Leave them out, or add --method.')
    if seed is not None and not 0 <= seed < 2**32:
        raise MMDASError(f'--seed {seed} must be from 0 to 2**32 - 1.')
    sizes = _assemble(cfg, method, preset, plan) if ours else None
    if sizes and not method:
        # Unless an earlier build wrote it, the file asks for this length.
        asked = cfg.train_cfg.max_epochs
        settle(cfg, asked if asked != cfg.method.get('epochs') else None)
    if data_root:
        for dataset in dataset_configs(cfg):
            dataset['data_root'] = str(data_root)
    named = {'randomness.seed': seed, 'num_points': points, 'device': device,
             'init_from': init and str(Path(init).absolute()),
             'model.backbone.type': BACKBONES.get(backbone or '', backbone)}
    for options in ({k: v for k, v in named.items() if v is not None},
                    cfg_options or {}):
        lay(cfg, options, 'The command line')
        if sizes:
            _fill(cfg, sizes)
    if cfg.get('stages'):
        if epochs is not None:
            rescale(cfg.stages, epochs)
        record_order(cfg.stages)
        epochs = len(timeline(cfg.stages))
    if epochs is not None:
        cfg.train_cfg.max_epochs = epochs
    if ours:
        cfg.method.epochs = epochs
    return cfg
