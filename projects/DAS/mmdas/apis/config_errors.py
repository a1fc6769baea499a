"""Trace the errors of libraries back to the entry of the config at fault."""
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mmdet3d.registry import OPTIMIZERS
from mmengine.config import Config

from ..engine.settings import entries as walk
from ..errors import MMDASError

_OPTIMIZER = 'optim_wrapper.optimizer.type'


def _explain(error: str, entries: dict[str, Any]) -> str | None:
    if ('more than 1 value per channel' in error
            and entries.get('train_dataloader.batch_size') == 1):
        return ('train_dataloader.batch_size=1 is too small for the batch '
                'norms of this model. Give 2 or more.')
    if found := re.search(r"unexpected keyword argument '(\w+)'", error):
        fault = f'no argument {found[1]!r}'
        places = [key for key in entries if key.endswith(f'.{found[1]}')]
    elif found := re.search(r'(\w+) is not in the \S+ registry', error):
        fault = f'no registered type {found[1]!r}'
        places = [key for key, value in entries.items()
                  if key.endswith('.type') and value == found[1]]
    elif (isinstance(name := entries.get(_OPTIMIZER), str)
          and not OPTIMIZERS.get(name)):
        # MMEngine fails on this one without naming it.
        fault, places = f'no registered type {name!r}', [_OPTIMIZER]
    else:
        return None
    return (f'There is {fault} for {" or ".join(places)}. Check its spelling '
            'in --cfg-options or the config.') if places else None


@contextmanager
def explaining(cfg: Config) -> Iterator[None]:
    """Raise our error where the config is at fault, and let bugs through."""
    try:
        yield
    except MMDASError:
        raise
    except (TypeError, KeyError, ValueError) as error:
        if message := _explain(str(error), dict(walk(cfg))):
            raise MMDASError(message) from error
        raise
