"""Draw a crop from a block of a scene, as another sensor might see it."""
from dataclasses import dataclass

import numpy as np

from ..ops.terrain import from_height, to_height
from .cloud import Cloud
from .sampling import lowest

_FEWEST = 20  # Cells of a class that make it worth a crop's centre.


@dataclass
class Cropper:
    """Take the cells around a random one, and thin them.

    Lengths are in cells of the grid.

    Args:
        keep (float): The share of the cells that gives the target's density.
        thin (float): The most that is dropped beyond that.
        lines (float): The share of crops that lose whole lines, as under a
            LiDAR with fewer beams in the scene's middle.
        lop (float): The share that lose all above some height, as beyond a
            sensor's field of view.
        sink (float): The share that lose a layer above the ground, with all
            else lowered into its place: trees become bushes, and tall
            buildings low ones.
    """
    keep: float = 1.0
    thin: float = 0.75
    lines: float = 0.7
    lop: float = 0.0
    sink: float = 0.0

    def _centre(self, cells: Cloud, labels: np.ndarray | None,
                rng: np.random.Generator) -> int:
        """Choose among the labelled cells, favouring the rarer classes."""
        weights = np.sqrt(cells.fields['count'][:, 0], dtype=np.float64)
        if labels is not None and labels.max() >= 0:
            totals = np.bincount(labels + 1, weights).clip(_FEWEST)
            weights *= np.r_[0, totals[1:]**-0.5][labels + 1]
        sums = weights.cumsum()
        return int(sums.searchsorted(rng.random() * sums[-1]))

    def __call__(self, cells: Cloud, count: int, grid: float,
                 labels: np.ndarray | None, rng: np.random.Generator) -> Cloud:
        """Give ``count`` cells around the origin, near some that have
        ``labels``, with their ``weights``."""
        x, y, z = cells.xyz.T
        centre = cells.xyz[self._centre(cells, labels, rng)]
        heights = to_height(cells.fields['above_ground'][:, -1])
        sunk = rng.uniform(5, 25) * (rng.random() < self.sink)
        top = sunk + rng.uniform(8, 20) if rng.random() < self.lop else np.inf
        seen = (heights < 1.5) | (heights >= sunk + 1.5) & (heights < top)
        rows = np.flatnonzero(seen | (seen.sum() <= count // 4))
        wanted = int(count / self.keep / (1 - self.thin * rng.random()**2))
        gaps = (x[rows] - centre[0])**2 + (y[rows] - centre[1])**2
        rows = rows[lowest(gaps, wanted)]
        luck = rng.random(len(rows))
        if rng.random() < self.lines:
            slopes = (z[rows] - np.median(z[:1000])) / (
                np.hypot(x[rows], y[rows]) + grid)
            luck = slopes / rng.uniform(0.012, 0.05) % 1
        crop = cells.take(np.resize(rows[lowest(luck, count)], count))
        crop.xyz -= centre
        if sunk:
            above = to_height(crop.fields['above_ground'])
            drop = np.where(above[:, -1:] >= sunk + 1.5, sunk, 0)
            crop.xyz[:, 2:] -= drop * grid
            crop.fields['above_ground'] = from_height(np.where(
                drop, (above - drop).clip(0), above))
        weights = np.sqrt(crop.fields['count'][:, 0])
        crop.fields['weights'] = weights / weights.mean()
        return crop
