"""Hold a backbone to the contract in ``features.py``, and find its widths."""
from typing import Any

import torch
from torch import Tensor, nn

from ...errors import MMDASError
from ..features import global_feature

_WIDTHS = ('level_channels', 'global_channels', 'node_channels')
# Enough for a network that samples 1024 points, divisible by the usual
# strides, and no usual width, which would hide the order of the axes.
_CLOUDS, _POINTS = 2, 1056


class _Breach(Exception):
    """The clause that a backbone breaks, as the end of a sentence."""


def _shape(value: Any) -> str:
    if isinstance(value, Tensor):
        return f'shape {tuple(value.shape)}'
    return f'type {type(value).__name__}'


def _is_batch(value: Any, dims: int) -> bool:
    return (isinstance(value, Tensor) and value.dim() == dims
            and len(value) == _CLOUDS)


def _attempt(backbone: nn.Module, points: Tensor) -> Any:
    """Give the output or the error, and leave no trace of the pass."""
    modes = {module: module.training for module in backbone.modules()}
    try:
        with torch.no_grad(), torch.random.fork_rng(devices=[]):
            return backbone.eval()(points)
    except Exception as error:
        return error
    finally:
        for module, training in modes.items():
            module.training = training


def _probe(backbone: nn.Module, in_channels: int, declared: dict) -> dict:
    """Run a backbone on random clouds, and give the widths of its output."""
    points = torch.rand(_CLOUDS, _POINTS, in_channels,
                        generator=torch.Generator().manual_seed(0)) - 0.5
    feats = _attempt(backbone, points)
    if not isinstance(feats, Exception):
        return _widths(feats, in_channels)

    def takes(other: Tensor) -> bool:
        return not isinstance(_attempt(backbone, other.contiguous()),
                              Exception)

    if takes(points.mT) or takes(points[..., :3].mT):
        raise _Breach('it takes its input channels first, and is given '
                      '(B, N, C). Transpose it in `forward`') from feats
    if in_channels > 3 and takes(points[..., :3]):
        raise _Breach(
            f'it cannot take {in_channels} channels, xyz and the fields. Size '
            'its first layer by an argument `in_channels`') from feats
    if torch.cuda.is_available() and declared.keys() >= {*_WIDTHS[:2]}:
        return declared  # Its ops may be compiled for GPUs alone.
    raise _Breach(
        f'it cannot take clouds of {_shape(points)} on the CPU '
        f'({type(feats).__name__}: {feats})') from feats


def _check_level(number: int, level: Any, rows: Any) -> None:
    name = f'`gf_points[{number}]`, of {_shape(level)},'
    if not _is_batch(level, 3):
        raise _Breach(f'{name} must be a tensor (B, N, C)')
    if level.size(2) == _POINTS:
        raise _Breach(f'{name} has its channels first. Give (B, N, C)')
    if rows is None:
        if level.size(1) != _POINTS:
            raise _Breach(
                f'{name} has no row for each of the {_POINTS} points. Map '
                'them to its rows in `gf_rows`')
    elif not (_is_batch(rows, 2) and rows.size(1) == _POINTS
              and rows.dtype in (torch.int32, torch.int64)
              and rows.min() >= 0 and rows.max() < level.size(1)):
        raise _Breach(
            f'`gf_rows[{number - 1}]`, of {_shape(rows)}, must hold for each '
            f'of the {_POINTS} points an index into the {level.size(1)} rows '
            f'of `gf_points[{number}]`')


def _widths(feats: Any, in_channels: int) -> dict:
    """Check the output for the probe, and read the widths from it."""
    if not isinstance(feats, dict):
        raise _Breach('it must return a dict with `gf_points`, and returns a '
                      f'value of {_shape(feats)}')
    listed = feats.get('gf_points')
    if not isinstance(listed, list | tuple) or len(listed) < 2:
        raise _Breach('its dict needs `gf_points`, a list of the input and at '
                      f'least one level. The keys are {list(feats)}')
    first, *levels = listed
    if not _is_batch(first, 3) or first.shape[1:] not in (
            (_POINTS, 3), (_POINTS, in_channels)):
        raise _Breach('`gf_points[0]` must be the input (B, N, C), channels '
                      f'last, and has {_shape(first)}')
    maps = feats.get('gf_rows', [None] * len(levels))
    if not isinstance(maps, list | tuple) or len(maps) != len(levels):
        raise _Breach('`gf_rows` must be a list with a map or None for each '
                      f'of the {len(levels)} levels')
    for number, pair in enumerate(zip(levels, maps, strict=True), 1):
        _check_level(number, *pair)
    if not _is_batch(code := global_feature(feats), 2):
        raise _Breach(f'`global_feat` must be (B, D), and has {_shape(code)}')
    widths = dict(level_channels=[level.size(2) for level in levels],
                  global_channels=code.size(1))
    if 'node_feat' in feats:
        widths['node_channels'] = feats['node_feat'][0].numel()
    return widths


def _checked_widths(backbone: Any, in_channels: int) -> dict:
    declared = {
        name: getattr(backbone, name)
        for name in _WIDTHS if hasattr(backbone, name)
    }
    if type(backbone).__module__.startswith(f'{__package__}.'):
        if backbone.in_channels != in_channels:
            raise _Breach(
                f'it has in_channels={backbone.in_channels}, and cannot take '
                f'the {in_channels} channels of these clouds. Leave the '
                'argument out')
        return declared
    found = _probe(backbone, in_channels, declared)
    for name, width in declared.items():
        if name in found and not torch.equal(torch.tensor(width),
                                             torch.tensor(found[name])):
            raise _Breach(
                f'it declares {name}={width}, and its output has '
                f'{found[name]}. Correct the attribute, or remove it')
    return declared | found


def measure(backbone: nn.Module, in_channels: int) -> dict:
    """Find the widths that the heads and the neck of a backbone must have.

    The shipped backbones state theirs. Any other is run once in eval mode,
    which changes neither its statistics nor torch's random numbers.

    Args:
        backbone (nn.Module): A backbone, on the CPU.
        in_channels (int): Channels of each point: xyz, then the fields.

    Returns:
        dict: ``level_channels``; ``global_channels``, also under a head's name
        for it, ``in_channels``; and ``node_channels`` if there are nodes.

    Raises:
        MMDASError: If the backbone breaks the contract.
    """
    try:
        widths = _checked_widths(backbone, in_channels)
    except _Breach as breach:
        raise MMDASError(
            f'The backbone {type(backbone).__name__} does not fit: {breach}. '
            'The contract is in docs/backbones.md.') from breach.__cause__
    return dict(widths, in_channels=widths['global_channels'])
