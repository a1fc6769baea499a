"""The sampler, which carries all that changes between stages."""
import math
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
from mmdet3d.registry import DATA_SAMPLERS
from mmengine.dist import get_dist_info, sync_random_seed
from torch.utils.data import Sampler

from .streams import Draw, Selection


def _cycle(pool: np.ndarray, count: int,
           rng: np.random.Generator) -> np.ndarray:
    """Draw from a pool without replacement, refilling it when it is empty."""
    rounds = np.tile(pool, (math.ceil(count / len(pool)), 1))
    return rng.permuted(rounds, axis=1).ravel()[:count]


@DATA_SAMPLERS.register_module()
class StreamSampler(Sampler):
    """Yield keys ``{stream: Draw}`` for the current streams.

    It lives in the main process, so pseudo-labels reach even persistent
    workers. Every rank takes the same number of steps, all of one size.

    Args:
        dataset (Dataset): Has ``streams``, ``task``, ``sizes``, ``size`` and
            ``stream_labels``, as ``DomainPairDataset`` does.
        seed (int, optional): Shared by all ranks.
        clouds_per_epoch (int, optional): Clouds per stream and epoch, over
            all ranks, with the streams cycling. By default an epoch ends
            with the shorter domain, or with the pseudo-labelled clouds.
        even (bool): Draw each class of a labelled stream equally often.
        turns (Sequence[int], optional): With ``even``, the source's classes
            are drawn in these proportions instead.
    """

    def __init__(self,
                 dataset: Any,
                 seed: int | None = None,
                 clouds_per_epoch: int | None = None,
                 even: bool = False,
                 turns: Sequence[int] | None = None) -> None:
        self.dataset = dataset
        self.seed = sync_random_seed() if seed is None else seed
        self.clouds_per_epoch = clouds_per_epoch
        self.even, self.turns = even, turns
        self.rank, self.world_size = get_dist_info()
        self.epoch = 0
        self.set_streams(dataset.sizes, batch_size=1)

    def set_streams(self,
                    streams: Collection[str],
                    batch_size: int,
                    selections: dict[str, Selection] | None = None) -> None:
        """Choose what the next epochs draw.

        Args:
            streams (Collection[str]): Names of the dataset's streams. One for
                which a selector chose fewer than two clouds is left out.
            batch_size (int): The loader's, so that no batch is cut short.
            selections (dict, optional): The selectors' labels, by stream.
        """
        self.batch_size, self.selections = batch_size, selections or {}
        self.pools: dict[str, np.ndarray] = {}
        self._strata: dict[str, np.ndarray] = {}
        for name in sorted(streams):
            stream = self.dataset.streams[name]
            guessed = stream.labels == 'selector'
            labels = (self.selections[name].labels
                      if guessed or name in self.selections else
                      self.dataset.stream_labels(name))
            if labels is None:
                self.pools[name] = np.arange(self.dataset.size(stream.domain))
                continue
            pool = np.flatnonzero([x.max() >= 0 for x in labels])
            if len(pool) >= 2 or not guessed:
                self.pools[name] = pool
                self._strata[name] = self.dataset.task.strata(labels)[pool]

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
        if all(self.dataset.streams[name].labels != 'selector'
               for name in self.pools):
            sizes += self.dataset.sizes.values()
        if min(sizes) >= total_batch:
            return min(sizes) // total_batch * self.batch_size
        # One short batch; batch norm needs two clouds on each rank.
        short = max(2, math.ceil(min(sizes) / self.world_size))
        return min(short, self.batch_size)

    def _indices(self, name: str, count: int,
                 rng: np.random.Generator) -> np.ndarray:
        pool, strata = self.pools[name], self._strata.get(name)
        if not self.even or strata is None:
            return _cycle(pool, count, rng)
        present = np.unique(strata)
        if self.turns and self.dataset.streams[name].domain == 'source':
            present = present.repeat(np.take(self.turns, present))
        turns = _cycle(present, count, rng)
        drawn = np.empty(count, np.int64)
        for stratum in np.unique(turns):
            places = np.flatnonzero(turns == stratum)
            drawn[places] = _cycle(pool[strata == stratum], len(places), rng)
        return drawn

    def _draws(self, name: str, size: int) -> list[Draw]:
        """Draw an epoch of a stream, and keep this rank's share."""
        rng = np.random.default_rng(
            [self.seed, self.epoch, list(self.dataset.streams).index(name)])
        indices = self._indices(name, size * self.world_size, rng)
        seeds = rng.integers(2**63, size=len(indices))
        mine = slice(self.rank * size, (self.rank + 1) * size)
        given = [x for x in self.selections.get(name, ()) if x is not None]
        return [
            Draw(index, seed, *(x[index] for x in given)) for index, seed in
            zip(indices[mine].tolist(), seeds[mine].tolist(), strict=True)
        ]

    def __iter__(self) -> Iterator[dict[str, Draw]]:
        size = len(self)
        drawn = {name: self._draws(name, size) for name in self.pools}
        for turn in range(size):
            yield {name: draws[turn] for name, draws in drawn.items()}
