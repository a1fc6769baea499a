"""Build a model's parts so that they fit its backbone."""
import inspect
from typing import Any

from mmdet3d.registry import MODELS

from ..errors import MMDASError


def part_class(cfg: dict) -> Any:
    """Find the class that a config names."""
    kind = cfg['type']
    if isinstance(kind, str):
        # `MODELS.get` first imports all of mmdet3d's models, in over a second.
        kind = MODELS.module_dict.get(kind) or MODELS.get(kind)
    if kind is None:
        raise MMDASError(f'{cfg["type"]!r} is not a registered model. If it '
                         'is your own, name its module in `custom_imports`.')
    return kind


def build_part(cfg: dict, sizes: dict) -> Any:
    """Build a part, filling in the widths that its config leaves out.

    A preset then resizes a model by changing the backbone alone.

    Args:
        cfg (dict): The part's config.
        sizes (dict): Values for arguments of these names, where the part has
            them.
    """
    kind = part_class(cfg)
    accepted = inspect.signature(kind).parameters
    filled = {name: sizes[name] for name in accepted if name in sizes}
    given = {name: value for name, value in cfg.items() if name != 'type'}
    return kind(**filled | given)
