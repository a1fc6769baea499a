"""Make a dense cloud look like a scan, afresh at each draw."""
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from mmdet3d.registry import TRANSFORMS

from ..errors import MMDASError
from ..ops import njit
from .cloud import Cloud
from .preprocess import MIN_POINTS, lying_flat

POSES = ('upright', 'resting', 'free')
_PER_PIXEL = 8  # Points behind a pixel; with fewer, the back shows through.
_BLUR = 3  # The most pixels each way over which a camera averages.
_SUPPORTS, _NUDGES = 1024, 120
_kernel = partial(njit, fastmath=True)


def _frame(z: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Give a random rotation whose last row is the direction z."""
    z = z / np.sqrt(z @ z)
    x = rng.normal(size=3)
    x -= (x @ z) * z
    x /= np.sqrt(x @ x)
    y = x[[2, 0, 1]] * z[[1, 2, 0]] - x[[1, 2, 0]] * z[[2, 0, 1]]
    return np.array([x, y, z], np.float32)


def _turned(cloud: Cloud, rotation: np.ndarray) -> Cloud:
    turn, fields = rotation.T.astype(np.float32), dict(cloud.fields)
    if 'normals' in fields:
        fields['normals'] = fields['normals'] @ turn
    return replace(cloud, xyz=cloud.xyz @ turn, fields=fields)


@_kernel
def _settle(xyz: np.ndarray, nudges: np.ndarray) -> np.ndarray:
    """Roll centred points (3, n) downhill from the pose ``nudges[0]``, and
    give the direction that is up once they rest."""
    up, lowest, step = nudges[0], np.inf, 0.15
    x, y, z = xyz[0], xyz[1], xyz[2]
    for nudge in nudges:
        trial = up + step * nudge
        trial /= np.sqrt((trial * trial).sum())
        a, b, c = trial.astype(np.float32)
        height: Any = np.float32(0)
        for i in range(len(x)):
            height = max(height, -(a * x[i] + b * y[i] + c * z[i]))
        if height < lowest:
            up, lowest, step = trial, height, min(0.15, 1.5 * step)
        else:
            step *= 0.93
    return up


@_kernel
def _depth_buffer(seen: np.ndarray, pixel: float) -> tuple:
    """Give the row of (n, 3) with the largest z in each pixel, −1 for none,
    and the pixel of each row. A border of pixels stays empty."""
    left, low = seen[:, 0].min(), seen[:, 1].min()
    width = int((seen[:, 0].max() - left) / pixel) + 2 * _BLUR + 2
    height = int((seen[:, 1].max() - low) / pixel) + 2 * _BLUR + 2
    front = np.full(width * height, -1, np.int32)
    pixels = np.empty(len(seen), np.int32)
    for i in range(len(seen)):
        at = (int((seen[i, 1] - low) / pixel + _BLUR) * width +
              int((seen[i, 0] - left) / pixel + _BLUR))
        pixels[i] = at
        if front[at] < 0 or seen[i, 2] > seen[front[at], 2]:
            front[at] = i
    return front, pixels, width


@_kernel
def _visible(seen: np.ndarray, radius: float, wanted: int, steepest: float,
             blur: int) -> tuple[np.ndarray, np.ndarray]:
    """Find the rows of (n, 3) that show from far along +z: one for each
    pixel or, if those are fewer than wanted, all near the front.

    A surface whose slope is above ``steepest`` returns nothing, and the depth
    is averaged over ``blur`` pixels each way.

    Returns:
        tuple: The rows, and what the averaging adds to each one's z.
    """
    few = seen[::max(1, len(seen) // _SUPPORTS)]
    coarse = 4 * radius / np.sqrt(len(few))
    area = (_depth_buffer(few, coarse)[0] >= 0).sum() * coarse**2
    pixel = np.sqrt(area * _PER_PIXEL / len(seen))
    front, pixels, width = _depth_buffer(seen, pixel)
    filled = np.flatnonzero(front >= 0)
    depth = np.full(len(front), -1e30, np.float32)
    depth[filled] = seen[:, 2][front[filled]]
    shown, shifts = front >= 0, np.zeros(len(front), np.float32)
    for at in filled:
        # A pixel far behind most of its neighbours looks through a gap
        # between the points, not through the surface.
        nearer = 0
        for row in (at - width, at, at + width):
            for other in range(row - 1, row + 2):
                nearer += depth[other] > depth[at] + 2 * pixel
        shown[at] = nearer <= 5
    limit = steepest * pixel
    for at in filled:
        for step in (1, width):
            if min(abs(depth[at + step] - depth[at]),
                   abs(depth[at - step] - depth[at])) > limit:
                shown[at] = False
        # Opposite pixels count in pairs, so a plane stays where it is.
        total, pairs = 0.0, 0.5
        for row in range(blur + 1):
            for column in range(-blur if row else 1, blur + 1):
                a = depth[at + row * width + column] - depth[at]
                b = depth[at - row * width - column] - depth[at]
                near = max(abs(a), abs(b)) < 3 * blur * pixel
                total += (a + b) / 2 if near else 0.0
                pairs += near
        shifts[at] = total / pairs
    rows = front[shown].astype(np.int64)
    if len(rows) < wanted:
        front_rows = seen[:, 2] > depth[pixels] - 1.5 * pixel
        rows = np.flatnonzero(front_rows & shown[pixels])
        if len(rows) < MIN_POINTS:
            rows = np.flatnonzero(front_rows)
    return rows, shifts[pixels[rows]]


def _lowest(values: np.ndarray, count: int) -> np.ndarray:
    """Find the ``count`` lowest values, in no order."""
    if count >= len(values):
        return np.arange(len(values))
    return np.argpartition(values, count)[:count]


@TRANSFORMS.register_module()
class VirtualScanner:
    """Pose a cloud, and keep what a sensor would return of it.

    Args:
        pose (str): ``'upright'`` leaves z up, ``'resting'`` drops the object
            on a table, and ``'free'`` turns it in any way.
        elevation (Sequence[float], optional): The range of the sensor's angle
            above the horizon, in degrees. By default all sides are seen.
        occlusion (float): Most scans lose up to this share of their points
            behind an edge, a corner or a bar.
        counts (Sequence[int], optional): Quantiles of the points in a scan.
        lines (float): Above 0, points lie in level lines, as a spinning
            LiDAR's do, this many times further apart than the points in one.
        noise (float): The largest standard deviation along the ray, in radii.
        floor (float): The height that goes with the table, in radii.
        bleed (float): In half of the scans, up to this share of the points
            trails away behind a stretch of the outline.
    """

    def __init__(self,
                 pose: str = 'upright',
                 elevation: Sequence[float] | None = None,
                 occlusion: float = 0.0,
                 counts: Sequence[int] | None = None,
                 lines: float = 0.0,
                 noise: float = 0.0,
                 floor: float = 0.0,
                 bleed: float = 0.0) -> None:
        if pose not in POSES:
            raise MMDASError(f'pose={pose!r} must be one of {POSES}.')
        self.pose, self.elevation, self.occlusion = pose, elevation, occlusion
        self.counts, self.lines = counts, lines
        self.noise, self.floor, self.bleed = noise, floor, bleed

    def _turn(self, xyz: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        if self.pose == 'upright':
            return np.eye(3, dtype=np.float32)
        if self.pose == 'free':
            return _frame(rng.normal(size=3), rng)
        return _frame(_settle(np.ascontiguousarray(xyz.T),
                              rng.normal(size=(_NUDGES, 3))), rng)

    def _camera(self, rng: np.random.Generator) -> np.ndarray:
        """Give the sensor's axes as rows; the last points back to it."""
        rise = rng.uniform(*np.sin(np.radians(self.elevation or (-90, 90))))
        heading, run = rng.uniform(0, 2 * np.pi), np.sqrt(1 - rise**2)
        return _frame(
            np.array([run * np.cos(heading), run * np.sin(heading), rise]),
            rng)

    def _unoccluded(self, seen: np.ndarray,
                    rng: np.random.Generator) -> np.ndarray:
        cover, kind = seen[:, 0], rng.random()
        if kind < 0.3:
            cover = np.minimum(cover, seen[:, 1])
        elif kind < 0.5:
            cover = np.maximum(cover, seen[:, 1])
        elif kind < 0.6:
            cover = -np.abs(cover - rng.choice(cover))
        share = 1 - self.occlusion * rng.random()
        return _lowest(cover, max(MIN_POINTS, round(share * len(seen))))

    def _on_lines(self, scan: Cloud, count: int,
                  rng: np.random.Generator) -> Cloud:
        x, y, z = np.ptp(scan.xyz, axis=0)
        area = max(0.6 * np.hypot(x, y) * z, 1e-12)
        gap = np.sqrt(area * self.lines / count) * rng.uniform(0.7, 1.3)
        levels = scan.xyz @ [*rng.normal(0, 0.015, 2), 1] / gap
        off = (levels + rng.random()) % 1 - 0.5
        rows = _lowest(np.abs(off), max(count, int(0.3 * len(scan))))
        scan = scan.take(rows)
        scan.xyz[:, 2] -= 0.8 * gap * off[rows]
        return scan

    def _trail(self, xyz: np.ndarray, camera: np.ndarray, radius: float,
               rng: np.random.Generator) -> None:
        """Move some of the outermost points away from the sensor."""
        count = int(self.bleed * rng.random() * len(xyz))
        outer = _lowest(xyz @ _frame(camera[2], rng)[0], 2 * count)
        way = rng.normal(0, 0.2, 3) - 0.4 * rng.random() * camera[2]
        xyz[rng.permutation(outer)[:count]] += (
            radius * rng.random((count, 1)) * way)

    def __call__(self, cloud: Cloud, rng: np.random.Generator) -> Cloud:
        """Scan a cloud that is centred on the origin."""
        xyz = np.array(cloud.xyz, np.float32)
        few = xyz[::max(1, len(xyz) // _SUPPORTS)]
        radius = np.sqrt(np.einsum('ij,ij->i', few, few).max())
        turn, camera = self._turn(few, rng), self._camera(rng)
        count = len(xyz)
        if self.counts:
            at = rng.uniform(0, len(self.counts) - 1)
            count = int(np.interp(at, range(len(self.counts)), self.counts))
        seen = xyz @ (camera @ turn).T
        rows = np.arange(len(xyz))
        if self.elevation:
            rows, shifts = _visible(seen, radius, min(count, 512),
                                    1.5 / rng.uniform(0.05, 1),
                                    rng.integers(_BLUR + 1))
            xyz[rows] += shifts[:, None] * (camera @ turn)[2]
            cloud = replace(cloud, xyz=xyz)
        if self.floor:
            lowest = (few @ turn[2]).min()
            above = rows[xyz[rows] @ turn[2] > lowest + self.floor * radius]
            rows = above if 4 * len(above) > len(rows) else rows
        if self.occlusion and rng.random() < 0.7:
            rows = rows[self._unoccluded(seen[rows], rng)]
        if self.lines:
            scan = self._on_lines(_turned(cloud.take(rows), turn), count, rng)
            scan = scan.take(rng.permutation(len(scan))[:count])
        else:
            scan = _turned(cloud.take(rng.permutation(rows)[:count]), turn)
        sigma = self.noise * radius * rng.random()
        # Half of it is a slow ripple, as a camera's errors are.
        ripple = np.sin(scan.xyz @ rng.normal(0, 4 / radius, (3, 2)).astype(
            np.float32) + rng.uniform(0, 7, 2).astype(np.float32))
        errors = rng.normal(0, rng.random(), len(scan)) + ripple @ [1, 1]
        scan.xyz += (sigma * errors)[:, None] * camera[2]
        if self.bleed and rng.random() < 0.5:
            self._trail(scan.xyz, camera, radius, rng)
        scan.xyz -= scan.xyz.mean(0)
        return scan


def refit(cloud: Cloud, settings: dict) -> Cloud:
    """Treat a centred scan as the preprocessing ``settings`` treat a file."""
    if not settings['size']:
        radius = np.sqrt(np.einsum('ij,ij->i', cloud.xyz, cloud.xyz).max())
        cloud = replace(cloud, xyz=cloud.xyz / max(radius, 1e-12))
    if settings.get('flat'):
        cloud = _turned(cloud, lying_flat(cloud.xyz))
    return cloud
