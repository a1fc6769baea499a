"""What makes two runs the same run, for resuming and for ``compare``."""
import hashlib
from pathlib import Path
from typing import Any

from mmengine.config import Config

from .model_file import plain
from .settings import entries

SETTINGS = ('model', 'stages', 'data_preprocessor', 'optim_wrapper',
            'randomness', 'custom_hooks')
_STARTS = ('load_from', 'start_from', 'init_from')


def _content(path: str) -> str:
    """Stand in for a file's path, which differs between machines."""
    if not Path(path).is_file():
        return path
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()[:12]


def identity(cfg: Config, pair: Any) -> dict[str, Any]:
    """Collect all that decides a run's weights, without any path.

    Args:
        cfg (Config): The run's config.
        pair (Dataset): Its training dataset.
    """
    loader, datasets = cfg.train_dataloader, getattr(pair, 'domains', {})
    scaling = cfg.get('auto_scale_lr') or {}
    found = {key: cfg.get(key) for key in SETTINGS}
    # The Runner puts the preprocessor into the model's config.
    found['model'] = {key: value for key, value in cfg.model.items()
                      if key != 'data_preprocessor'}
    rare = dict(
        streams=loader.dataset.get('streams'),
        transforms={name: d.transform_configs for name, d in datasets.items()
                    if d.transform_configs},
        auto_scale_lr=scaling.get('enable') and scaling,
        start={key: _content(cfg[key]) for key in _STARTS
               if cfg.get(key) and not cfg.get('resume')})
    return plain(dict(
        found, batch_size=loader.batch_size, sampler=loader.sampler,
        dataset={k: v for k, v in pair.metainfo.items() if k != 'task'},
        labels={name: d.label_digest for name, d in datasets.items()},
        rare={key: value for key, value in rare.items() if value}))


def resumable(run: dict[str, Any]) -> dict[str, Any]:
    """Flatten the part of an :func:`identity` that resuming must not change.

    Precision, hooks and the target's labels are free to, and the weights
    that the run started from no longer matter.
    """
    kept = {key: run[key] for key in ('dataset', 'model', 'data_preprocessor',
                                      'stages', 'sampler', 'batch_size')}
    kept.update(
        {key: run['rare'][key] for key in ('streams', 'transforms')
         if key in run['rare']},
        optimizer=run['optim_wrapper']['optimizer'],
        seed=(run['randomness'] or {}).get('seed'),
        source_labels=run['labels'].get('source', '')[:12] or None)
    return {key: value for key, value in entries(kept, lists=False)
            if not isinstance(value, dict)}
