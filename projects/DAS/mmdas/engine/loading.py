"""Draw a GPU's training batches on the cores that it leaves idle."""
import multiprocessing
import os
import sys

import numpy as np
import torch
from mmengine.dataset import pseudo_collate
from mmengine.dist import get_world_size

_MOST_WORKERS = 8


def _as_arrays(samples: list[dict]) -> dict:
    """Stack each stream. A worker would hand over every tensor as a file."""
    return dict(inputs={
        stream: {name: np.array([np.asarray(x) for x in values])
                 for name, values in batch.items()}
        for stream, batch in pseudo_collate(samples)['inputs'].items()})


def _spare_cores() -> int:
    """Count this rank's share of the cores, less its own."""
    # Elsewhere workers are not forked, and a daemon may have none.
    if sys.platform != 'linux' or multiprocessing.current_process().daemon:
        return 0
    ranks = min(get_world_size(), max(torch.cuda.device_count(), 1))
    return len(os.sched_getaffinity(0)) // ranks - 1


def with_workers(loader: dict) -> dict:
    """Give workers to the config of a loader of streams that names none.

    The sampler's keys decide every draw, so the batches stay the same.
    """
    count = min(_spare_cores(), _MOST_WORKERS)
    if (count < 1 or loader.keys() & {'num_workers', 'collate_fn'}
            or loader['dataset'].get('type') != 'DomainPairDataset'):
        return loader
    return dict(persistent_workers=True, collate_fn=_as_arrays,
                num_workers=count) | dict(loader)
