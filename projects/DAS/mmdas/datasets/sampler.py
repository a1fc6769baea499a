"""The sampler, which carries all that changes between stages."""
import math
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
from mmdet3d.registry import DATA_SAMPLERS
from mmengine.dist import get_dist_info, sync_random_seed
from torch.utils.data import Sampler

from ..errors import MMDASError

STREAMS = ('source', 'target', 'pseudo', 'oracle')


def fixed_sample(size: int, count: int) -> np.ndarray:
    """Choose at most ``count`` of ``size`` indices, at random but always
    the same."""
    return np.random.default_rng(0).permutation(size)[:count]


def _cycle(pool: np.ndarray, count: int,
           rng: np.random.Generator) -> np.ndarray:
    """Draw from a pool without replacement, refilling it when it is empty."""
    rounds = np.tile(pool, (math.ceil(count / len(pool)), 1))
    return rng.permuted(rounds, axis=1).ravel()[:count]


@DATA_SAMPLERS.register_module()
class StreamSampler(Sampler):
    """Yield keys ``{stream: (index, label)}`` for the current streams.

    It lives in the main process, so pseudo-labels reach even persistent
    workers. Every rank takes the same number of steps, all of one size.

    Args:
        dataset (Dataset): Has ``sizes`` and ``stream_labels``, as
            ``DomainPairDataset`` does.
        seed (int, optional): Shared by all ranks.
        clouds_per_epoch (int, optional): Clouds per stream and epoch, over
            all ranks, with the streams cycling. By default an epoch ends
            with the shorter domain, or with the pseudo-labelled clouds.
        even (bool): Draw each class of a labelled stream equally often.
    """

    def __init__(self,
                 dataset: Any,
                 seed: int | None = None,
                 clouds_per_epoch: int | None = None,
                 even: bool = False) -> None:
        self.dataset = dataset
        self.seed = sync_random_seed() if seed is None else seed
        self.clouds_per_epoch = clouds_per_epoch
        self.even = even
        self.rank, self.world_size = get_dist_info()
        self.epoch = 0
        self.set_streams(dataset.sizes, batch_size=1)

    def set_streams(self,
                    streams: Collection[str],
                    batch_size: int,
                    pseudo_labels: Sequence[np.ndarray] = ()) -> None:
        """Choose what the next epochs draw.

        Args:
            streams (Collection[str]): Names from ``STREAMS``. With fewer than
                two pseudo-labelled clouds, that stream is left out.
            batch_size (int): The loader's, so that no batch is cut short.
            pseudo_labels (Sequence[np.ndarray]): For each target cloud its
                label or its points' labels, with −1 for not chosen.
        """
        if unknown := sorted(set(streams) - set(STREAMS)):
            raise MMDASError(f'The streams are {STREAMS}, not {unknown}.')
        self.batch_size = batch_size
        self.pools: dict[str, np.ndarray] = {}
        self.labels: dict[str, Any] = {}
        for stream in sorted(streams):
            labels = (pseudo_labels if stream == 'pseudo' else
                      None if stream == 'target' else
                      self.dataset.stream_labels(stream))
            if labels is None:
                domain = 'source' if stream == 'source' else 'target'
                pool = np.arange(self.dataset.sizes[domain])
            else:
                pool = np.flatnonzero([x.max() >= 0 for x in labels])
            if stream != 'pseudo' or len(pool) >= 2:
                self.pools[stream], self.labels[stream] = pool, labels

    def set_epoch(self, epoch: int) -> None:
        """Choose the shuffle."""
        self.epoch = epoch

    def __len__(self) -> int:
        if not self.pools:
            return 0
        total_batch = self.batch_size * self.world_size
        if self.clouds_per_epoch:
            steps = math.ceil(self.clouds_per_epoch / total_batch)
            return steps * self.batch_size
        sizes = [len(pool) for pool in self.pools.values()]
        if 'pseudo' not in self.pools:
            sizes += self.dataset.sizes.values()
        if min(sizes) >= total_batch:
            return min(sizes) // total_batch * self.batch_size
        # One short batch; batch norm needs two clouds on each rank.
        short = max(2, math.ceil(min(sizes) / self.world_size))
        return min(short, self.batch_size)

    def _draw(self, stream: str, count: int) -> np.ndarray:
        rng = np.random.default_rng(
            [self.seed, self.epoch, STREAMS.index(stream)])
        pool, labels = self.pools[stream], self.labels[stream]
        if not self.even or labels is None or np.ndim(labels[0]):
            return _cycle(pool, count, rng)
        classes = np.asarray(labels)[pool]
        turns = _cycle(np.unique(classes), count, rng)
        drawn = np.empty(count, np.int64)
        for label in np.unique(turns):
            places = np.flatnonzero(turns == label)
            drawn[places] = _cycle(pool[classes == label], len(places), rng)
        return drawn

    def __iter__(self) -> Iterator[dict[str, tuple]]:
        size = len(self)
        mine = slice(self.rank * size, (self.rank + 1) * size)
        drawn = {
            stream: self._draw(stream, size * self.world_size)[mine].tolist()
            for stream in self.pools
        }
        for turn in range(size):
            yield {
                stream: (drawn[stream][turn], None if labels is None else
                         labels[drawn[stream][turn]])
                for stream, labels in self.labels.items()
            }
