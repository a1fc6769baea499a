"""The model file: weights, and all that is needed to predict with them.

It holds tensors and plain values only. Training checkpoints have the same
description under ``meta``, so they open as models too.
"""
import io
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from mmdet3d.registry import MODELS
from mmengine.config import Config
from mmengine.runner import CheckpointLoader
from torch import nn

from ..errors import MMDASError
from ..files import atomic
from ..models import TaskModel
from ..models.build import build_part
from ..models.gauge import Gauged
from ..version import __version__
from .migration import FORMAT_VERSION, upgrade
from .safe_load import safe_load
from .settings import dataset_configs

# The entries of a model's config that only training needs.
_TRAINING = ('neck', 'objectives', 'data_preprocessor', 'train_cfg')
# The preprocessing that describes the target's files, and not the model.
_OF_THE_FILES = ('up', 'unit', 'bin_columns')


def plain(value: Any) -> Any:
    """Copy nested values into the types that :func:`safe_load` loads."""
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, torch.Tensor):
        return value
    return value.tolist() if hasattr(value, 'tolist') else value


def describe(cfg: Config, dataset_meta: dict) -> dict:
    """Give the entries of ``meta`` that make a checkpoint a model file."""
    return plain(dict(
        format_version=FORMAT_VERSION,
        mmdas_version=__version__,
        model={k: v for k, v in cfg.model.items() if k not in _TRAINING},
        method=cfg.get('method', {}).get('name'),
        preset=cfg.get('preset', 'full'),
        dataset_meta=dataset_meta))


def save_model(path: Path, model: nn.Module, meta: dict,
               gauge: dict | None = None) -> None:
    """Write a model file; ``meta`` comes from :func:`describe`, and ``gauge``
    is that of ``Gauged``."""
    weights = {key: value.cpu() for key, value in model.state_dict().items()}
    # Through a buffer, so that a full disk raises a plain OSError.
    buffer = io.BytesIO()
    torch.save(dict(meta=meta, state_dict=weights, gauge=gauge or {}), buffer)
    with atomic(path) as partial:
        partial.write_bytes(buffer.getbuffer())


def read_model_file(path: str | Path) -> dict:
    """Load a model file or checkpoint without running any code from it."""
    if not Path(path).is_file():
        raise MMDASError(f'{path}: no such file. Give the model.pth that a '
                         'finished run left in its work directory.')
    contents = safe_load(path)
    try:
        version = int(contents['meta']['format_version'])
        upgrade(contents)
    except Exception as error:
        raise MMDASError(
            f'{path} is not an MMDAS model, or is damaged. Give the model.pth '
            'that a finished run left in its work directory.') from error
    if version > FORMAT_VERSION:
        raise MMDASError(
            f'{path} has format version {version}, and this MMDAS reads up '
            f'to {FORMAT_VERSION}. Upgrade MMDAS.')
    return contents


def read_weights(path: str, trusted: bool) -> dict:
    """Load any checkpoint, ours or not, as ``load_from`` names it.

    Only one that is ``trusted``, or that torch's own switch vouches for, may
    hold more than tensors and plain values.
    """
    switch = 'TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD'
    if trusted or os.environ.get(switch):
        return upgrade(CheckpointLoader.load_checkpoint(path, 'cpu'))
    try:
        return upgrade(safe_load(path))
    except (MMDASError, OSError) as error:
        raise MMDASError(f'{error} To let torch open a file or an address '
                         f'that you trust, set {switch}=1.') from error


def checked_architecture(cfg: Any) -> Any:
    """Copy a model file's config, allowing only registered modules.

    A registry imports any dotted name that it is given, and ``init_cfg`` can
    unpickle a file; either would let a model file run code.
    """
    if isinstance(cfg, list):
        return [checked_architecture(item) for item in cfg]
    if not isinstance(cfg, dict):
        return cfg
    kind = cfg.get('type', 'ReLU')
    if kind not in ('ReLU', 'LeakyReLU') and kind not in MODELS.module_dict:
        raise MMDASError(
            f'The model is built from {kind!r}, which is not registered. If '
            'it is your own, import its module before you open the model.')
    return {
        key: checked_architecture(value)
        for key, value in cfg.items() if key != 'init_cfg'
    }


def adopt_model(cfg: Config, meta: dict) -> None:
    """Give a config a model file's architecture and preprocessing."""
    data = meta['dataset_meta']
    cfg.model = dict(checked_architecture(meta['model']),
                     neck=cfg.model.get('neck'))
    settings = {key: value for key, value in data['preprocessing'].items()
                if key not in _OF_THE_FILES}
    for dataset in dataset_configs(cfg):
        dataset.update(dict(fields=[]) | settings, task=data['task'])


def predicting_weights(weights: dict, model: nn.Module, path: object) -> dict:
    """Pick the weights that prediction uses, which must fit a model."""

    def pick(state: dict) -> dict:
        return {k: v for k, v in state.items()
                if k.split('.')[0] not in _TRAINING}

    given, wanted = pick(weights), pick(model.state_dict())
    misfits = [
        key for key in sorted({*given, *wanted}) if key not in given
        or key not in wanted or given[key].shape != wanted[key].shape
    ]
    if misfits:
        raise MMDASError(
            f'{path} does not fit this model: {len(misfits)} weights differ, '
            f'such as {misfits[0]}. Use the config, --method and --preset '
            'that it was trained with.')
    return given


def load_gauged(path: str | Path) -> tuple[Gauged, dict]:
    """Open a model file with its gauge, in eval mode, and give its ``meta``.

    A checkpoint has no gauge, and nor has a model of format 1.
    """
    contents = read_model_file(path)
    meta = contents['meta']
    model = build_part(checked_architecture(meta['model']), {})
    model.load_state_dict(
        predicting_weights(contents['state_dict'], model, path))
    return Gauged(model, meta['dataset_meta']['classes'],
                  contents.get('gauge', {})).eval(), meta


def load_model(path: str | Path) -> tuple[TaskModel, dict]:
    """As :func:`load_gauged`, for the network alone."""
    gauged, meta = load_gauged(path)
    return gauged.model, meta
