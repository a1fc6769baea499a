"""Lay settings over a config, so that each is obeyed or refused."""
import copy
import difflib
import inspect
from collections.abc import Collection, Iterator
from typing import Any

from mmengine.config import Config
from mmengine.runner import Runner

from ..errors import MMDASError
from .migration import upgrade_architecture
from .stages import rescale

_LOADERS = ('train_dataloader', 'val_dataloader', 'test_dataloader')
#: The top-level keys that the Runner, or we, read from a finished config.
READ = frozenset(inspect.signature(Runner).parameters) - {'cfg'} | {
    'activation_checkpointing', 'compile', 'efficient_conv_bn_eval',
    'find_unused_parameters', 'model_wrapper_cfg', 'sync_bn', 'device',
    'domains', 'fields', 'init_from', 'num_points', 'quiet', 'report',
    'cuda_graphs', 'stages', 'start_from', 'streams'
}
_OF_THE_DATA = ('num_points', 'fields', 'streams', 'domains')
# Settings of the whole run, and what a stage has in their place.
_IN_STAGES = {'optim_wrapper.optimizer.lr': 'lr',
              'train_dataloader.batch_size': 'batch_size'}


def entries(value: Any, lists: bool = True,
            prefix: str = '') -> Iterator[tuple[str, Any]]:
    """Walk a nested config, naming its entries as ``--cfg-options`` does."""
    items = (value.items() if isinstance(value, dict | Config) else
             enumerate(value) if lists and isinstance(value, list | tuple) else
             ())
    for key, item in items:
        yield f'{prefix}{key}', item
        yield from entries(item, lists, f'{prefix}{key}.')


def dataset_configs(cfg: Config) -> list[dict]:
    """Give the dataset config of each loader that there is."""
    return [cfg[name]['dataset'] for name in _LOADERS if cfg.get(name)]


def set_classes(cfg: Config, classes: list[str], open_set: bool) -> None:
    """Name the classes in every place that needs them."""
    cfg.class_names, cfg.open_set = list(classes), open_set
    for dataset in dataset_configs(cfg):
        dataset.update(classes=list(classes), open_set=open_set)
    if open_set and cfg.get('val_dataloader'):
        cfg.val_dataloader.dataset.only = list(classes)
    if 'model' in cfg:
        cfg.model.head.num_classes = len(classes) + open_set


def typed_parts(value: Any, by_type: dict) -> list[tuple[dict, dict]]:
    """Pair each part of a config with the arguments given for its type."""
    return [(part, copy.deepcopy(by_type[part['type']]))
            for _, part in entries([value]) if isinstance(part, dict)
            and isinstance(part.get('type'), str) and part['type'] in by_type]


def refuse_unread(names: Collection[str], known: Collection[str], where: str,
                  only_slips: bool = False) -> None:
    """Raise for a name that nothing reads or, with ``only_slips``, for one
    that is nearly a known one."""
    for name in names:
        first = name.split('.')[0]
        close = difflib.get_close_matches(first, known, 1, 0.8)
        if first not in known and (close or not only_slips):
            raise MMDASError(
                f'{where} sets {name}, which nothing reads. ' +
                (f'Write {close[0]!r}.' if close else
                 f'Start with one of {", ".join(sorted(known))}.'))


def _place_new_stages(cfg: Config, written: list[str], old: list[str]) -> None:
    """Put each new stage before the next old one that its layer lists."""
    order, waiting = list(old), []
    for name in written:
        if name not in old:
            waiting.append(name)
        else:
            order[order.index(name):order.index(name)], waiting = waiting, []
    cfg.stages = {name: cfg.stages[name] for name in order + waiting
                  if name in cfg.stages}


def _spread(cfg: Config) -> None:
    """Move the top-level keys of the data to where they are read."""
    for key in _OF_THE_DATA:
        if key not in cfg or 'method' not in cfg:
            continue
        value = cfg.pop(key)
        if isinstance(value, dict):
            cfg.merge_from_dict({f'train_dataloader.dataset.{key}': value})
            continue
        if key == 'fields':
            cfg.model.fields = value = ([value] if isinstance(value, str) else
                                        list(value or ()))
        for dataset in dataset_configs(cfg):
            dataset[key] = value


def settle(cfg: Config, epochs: int | None) -> None:
    """Make what was last laid over a config take effect."""
    upgrade_architecture(cfg.get('model', {}))
    _spread(cfg)
    if epochs and cfg.get('stages'):
        rescale(cfg.stages, epochs)


def merge(cfg: Config, options: dict) -> dict[str, Any]:
    """Merge values by dotted key or nested, as ``_base_`` would, except that
    a backbone of another type starts afresh.

    Returns:
        dict: All that the options set, by dotted key.
    """
    given = dict(entries(options, lists=False))
    model = cfg.get('model') or {}
    kind = given.get('model.backbone.type')
    was = model.get('backbone', {}).get('type')
    if 'method' in cfg and kind not in (None, was):
        model['backbone'] = {}
    stages = cfg.get('stages') or {}
    for key, own in _IN_STAGES.items():
        for stage in filter(None, stages.values()) if key in given else ():
            stage.pop(own, None)
    old = list(stages)
    try:
        cfg.merge_from_dict(copy.deepcopy(options))
    except (TypeError, KeyError) as error:
        raise MMDASError(f'The settings {list(options)} do not fit the '
                         f'config: {error}') from error
    if old and cfg.get('stages') and not given.get('stages._delete_'):
        _place_new_stages(cfg, list(dict.fromkeys(
            key.split('.')[1] for key in given if key.startswith('stages.'))),
            old)
    return given


def lay(cfg: Config, options: dict, where: str) -> None:
    """Lay one layer of settings over all earlier ones.

    Args:
        cfg (Config): The config, which is changed.
        options (dict): Values by dotted key, or nested.
        where (str): Names the layer in an error.
    """
    refuse_unread(options, READ, where)
    if 'method' not in cfg and (keys := set(options) & set(_OF_THE_DATA)):
        raise MMDASError(f'`{min(keys)}` sets up only the datasets of MMDAS. '
                         "Set it in this config's own pipeline.")
    given = merge(cfg, options)
    if given.get('param_scheduler') and cfg.get('stages'):
        raise MMDASError(f'{where} sets param_scheduler, but the `stages` '
                         'set the learning rate. Give them `lr` instead.')
    settle(cfg, given.get('train_cfg.max_epochs'))
