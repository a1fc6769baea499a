"""Make a dense cloud look like a scan, afresh at each draw."""
import copy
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
from .sampling import lowest

POSES = ('upright', 'resting', 'free')
_PER_PIXEL = 8  # Points behind a pixel; with fewer, the back shows through.
_BLUR = 3  # The most pixels each way over which a camera averages.
_SUPPORTS, _NUDGES = 1024, 120
_kernel = partial(njit, fastmath=True)


def _frame(z: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Give the rotation whose last row is the direction z, and whose first
    is nearest to another direction."""
    z = z / (z @ z)**0.5
    x = other - (other @ z) * z
    (a, b, c), (d, e, f) = (x / (x @ x)**0.5).tolist(), z.tolist()
    return np.array([[a, b, c], [e * c - f * b, f * a - d * c, d * b - e * a],
                     [d, e, f]])


@_kernel
def _placed(xyz: np.ndarray, turn: np.ndarray, out: np.ndarray) -> None:
    u = v = w = 0.0
    for i in range(len(xyz)):
        u, v, w = u + xyz[i, 0], v + xyz[i, 1], w + xyz[i, 2]
    u, v, w = u / len(xyz), v / len(xyz), w / len(xyz)
    for i in range(len(xyz)):
        x, y, z = xyz[i, 0] - u, xyz[i, 1] - v, xyz[i, 2] - w
        for k in range(3):
            out[i, k] = turn[k, 0] * x + turn[k, 1] * y + turn[k, 2] * z


def _centred(xyz: np.ndarray, rotation: np.ndarray) -> np.ndarray:
    """Centre points (n, 3) and turn them; NumPy is slow on so narrow rows."""
    out = np.empty(xyz.shape, np.float32)
    _placed(np.require(xyz, np.float32, ['C', 'W']),
            np.ascontiguousarray(rotation, float), out)
    return out


def _turned(cloud: Cloud, xyz: np.ndarray, rotation: np.ndarray) -> Cloud:
    """Give a cloud new points, and turn its normals as those were."""
    fields = dict(cloud.fields)
    if 'normals' in fields:
        fields['normals'] = fields['normals'] @ rotation.T.astype(np.float32)
    return replace(cloud, xyz=xyz, fields=fields)


def _radius(xyz: np.ndarray) -> float:
    return float(np.sqrt(np.einsum('ij,ij->i', xyz, xyz).max()))


def _waves(xyz: np.ndarray, length: float,
           rng: np.random.Generator) -> np.ndarray:
    """Give a smooth random value of deviation 1 at each point of (n, 3)."""
    ways = rng.normal(0, 1 / length, (2, 3)).astype(np.float32)
    first, second = np.sin(ways @ xyz.T + 7 * rng.random((2, 1), np.float32))
    return first + second


@_kernel
def _settle(xyz: np.ndarray, nudges: np.ndarray) -> np.ndarray:
    """Roll centred points (3, n) downhill from the pose ``nudges[0]``, and
    give the direction that is up once they rest."""
    up, least, step = nudges[0], np.inf, 0.15
    x, y, z = xyz[0], xyz[1], xyz[2]
    for nudge in nudges[1:]:
        a, b, c = (up[0] + step * nudge[0], up[1] + step * nudge[1],
                   up[2] + step * nudge[2])
        length = (a * a + b * b + c * c)**0.5
        a, b, c = (np.float32(a / length), np.float32(b / length),
                   np.float32(c / length))
        height: Any = np.float32(0)
        for i in range(len(x)):
            height = max(height, -(a * x[i] + b * y[i] + c * z[i]))
        if height < least:
            up[0], up[1], up[2] = a, b, c
            least, step = height, min(0.15, 1.5 * step)
        else:
            step *= 0.93
    return up


@_kernel
def _project(seen: np.ndarray, scale: float, width: int, pixels: np.ndarray,
             front: np.ndarray, depth: np.ndarray) -> None:
    for i in range(len(seen)):
        at = (int(seen[i, 1] * scale + width / 2) * width +
              int(seen[i, 0] * scale + width / 2))
        nearer = seen[i, 2] > depth[at]
        pixels[i], front[at] = at, front[at] + nearer * (i - front[at])
        depth[at] = max(depth[at], seen[i, 2])


def _depth_buffer(seen: np.ndarray, pixel: float) -> tuple[np.ndarray, ...]:
    """Look at centred points (n, 3) from far along +z.

    Returns:
        tuple: The pixel of each row, and square images of the frontmost row
        and of its z. A border of pixels stays empty, with the row −1.
    """
    width = 2 * (int(np.abs(seen).max() / pixel) + _BLUR + 2)
    pixels = np.empty(len(seen), np.int64)
    front = np.full((width, width), -1)
    depth = np.full((width, width), -1e30, np.float32)
    _project(np.ascontiguousarray(seen), 1 / pixel, width, pixels,
             front.ravel(), depth.ravel())
    return pixels, front, depth


@_kernel
def _sense(depth: np.ndarray, width: int, filled: np.ndarray, pixel: float,
           steepest: float, blur: int, shown: np.ndarray,
           shifts: np.ndarray) -> None:
    """Mark the filled pixels that return a point, and how far each moves."""
    for at in filled:
        # A pixel far behind most of its neighbours looks through a gap
        # between the points, not through the surface.
        nearer = 0
        for row in range(at - width, at + width + 1, width):
            for other in range(row - 1, row + 2):
                nearer += depth[other] > depth[at] + 2 * pixel
        slope = 0.0
        for step in range(1, width + 1, width - 1):
            slope = max(slope, min(abs(depth[at + step] - depth[at]),
                                   abs(depth[at - step] - depth[at])))
        shown[at] = nearer <= 5 and slope <= steepest * pixel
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


def _visible(seen: np.ndarray, radius: float, wanted: int, steepest: float,
             blur: int) -> tuple[np.ndarray, np.ndarray]:
    """Find the rows of (n, 3) that show from far along +z: one for each
    pixel or, if those are fewer than wanted, all near the front.

    A surface whose slope is above ``steepest`` returns nothing, and the depth
    is averaged over ``blur`` pixels each way.

    Returns:
        tuple: The rows, and what the averaging adds to each one's z.
    """
    few = seen[::max(1, len(seen) // _SUPPORTS)].copy()
    coarse = 4 * radius / len(few)**0.5
    area = np.count_nonzero(_depth_buffer(few, coarse)[1] >= 0) * coarse**2
    pixel = (area * _PER_PIXEL / len(seen))**0.5
    pixels, front, depth = map(np.ravel, image := _depth_buffer(seen, pixel))
    shown, shifts = np.zeros(len(front), bool), np.zeros_like(depth)
    _sense(depth, len(image[1]), np.flatnonzero(front >= 0), pixel, steepest,
           blur, shown, shifts)
    if len(rows := front[shown]) < wanted:
        near_front = seen[:, 2] > depth[pixels] - 1.5 * pixel
        rows = np.flatnonzero(near_front & shown[pixels])
        if len(rows) < MIN_POINTS:
            rows = np.flatnonzero(near_front)
    return rows, shifts[pixels[rows]]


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
        ragged (float): How far an occluder's edge may waver, in radii.
        varied (bool): Stand for many sensors: see all sides in a fifth of the
            scans, and have lines in only two of five.
    """

    def __init__(self,
                 pose: str = 'upright',
                 elevation: Sequence[float] | None = None,
                 occlusion: float = 0.0,
                 counts: Sequence[int] | None = None,
                 lines: float = 0.0,
                 noise: float = 0.0,
                 floor: float = 0.0,
                 bleed: float = 0.0,
                 ragged: float = 0.0,
                 varied: bool = False) -> None:
        if pose not in POSES:
            raise MMDASError(f'pose={pose!r} must be one of {POSES}.')
        self.pose, self.elevation, self.occlusion = pose, elevation, occlusion
        self.counts, self.lines, self.ragged = counts, lines, ragged
        self.noise, self.floor, self.bleed = noise, floor, bleed
        self.varied = varied

    def _turn(self, xyz: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        if self.pose == 'upright':
            return np.eye(3)
        up = (rng.normal(size=3) if self.pose == 'free' else _settle(
            np.ascontiguousarray(xyz.T), rng.normal(size=(_NUDGES, 3))))
        return _frame(up, rng.normal(size=3))

    def _camera(self, rng: np.random.Generator) -> np.ndarray:
        """Give the sensor's axes as rows; the last points back to it."""
        band = self.elevation or ((0, 10) if self.lines else (-90, 90))
        rise = rng.uniform(*np.sin(np.radians(band)))
        heading, run = rng.uniform(0, 2 * np.pi), np.sqrt(1 - rise**2)
        return _frame(
            np.array([run * np.cos(heading), run * np.sin(heading), rise]),
            rng.normal(size=3))

    def _unoccluded(self, seen: np.ndarray, radius: float,
                    rng: np.random.Generator) -> np.ndarray:
        cover, kind = seen[:, 0], rng.random()
        if kind < 0.3:
            cover = np.minimum(cover, seen[:, 1])
        elif kind < 0.5:
            cover = np.maximum(cover, seen[:, 1])
        elif kind < 0.6:
            cover = -np.abs(cover - cover[rng.integers(len(cover))])
        if self.ragged:
            cover = cover + (self.ragged * radius * rng.random() *
                             _waves(seen, radius / 6, rng))
        share = 1 - self.occlusion * rng.random()
        return lowest(cover, max(MIN_POINTS, round(share * len(seen))))

    def _on_lines(self, xyz: np.ndarray, count: int,
                  rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Find the points that a grid of level rays meets, and how far below
        its line each is. The sensor is far along +x, and z is up."""
        length, width, height = np.ptp(xyz, axis=0) + 1e-9
        gap = np.sqrt(0.6 * width * height * self.lines / count)
        gap *= rng.uniform(0.7, 1.3)
        levels = xyz @ [*rng.normal(0, 0.015, 2), 1] / gap + rng.random()
        off = levels - levels.round()
        rays = levels.round() * 1e6 + (xyz[:, 1] * self.lines / gap).round()
        # A ray takes a point near its line and, but for windows, in front.
        order = np.argsort(np.abs(off) - rng.random() * xyz[:, 0] / length)
        rows = order[np.unique(rays[order], return_index=True)[1]]
        if len(rows) < max(MIN_POINTS, count / 2):
            rows = np.union1d(rows, order[:max(MIN_POINTS, count // 2)])
        return rows, -0.8 * gap * off[rows]

    def _trail(self, seen: np.ndarray, radius: float,
               rng: np.random.Generator) -> None:
        """Move some of the outermost points away from the sensor."""
        count = int(self.bleed * rng.random() * len(seen))
        outer = lowest(seen[:, :2] @ rng.normal(size=2), 2 * count)
        way = rng.normal(0, 0.2, 3) - [0, 0, 0.4 * rng.random()]
        seen[rng.permutation(outer)[:count]] += (
            radius * rng.random((count, 1)) * way)

    def __call__(self, cloud: Cloud, rng: np.random.Generator) -> Cloud:
        """Give a centred scan. A cloud rests about its origin."""
        if self.varied:
            one = copy.copy(self)
            one.varied = False
            one.elevation = self.elevation if rng.random() < 0.8 else None
            one.lines = self.lines * (rng.random() < 0.4)
            return one(cloud, rng)
        xyz = np.asarray(cloud.xyz, np.float32)
        step = max(1, len(xyz) // _SUPPORTS)
        turn, camera = self._turn(xyz[::step], rng), self._camera(rng)
        count = len(xyz)
        if self.counts:
            at = rng.uniform(0, len(self.counts) - 1)
            count = int(np.interp(at, range(len(self.counts)), self.counts))
        # All that follows is in the sensor's axes.
        seen, up = _centred(xyz, camera @ turn), camera[:, 2]
        radius = _radius(seen[::step])
        if self.elevation:
            rows, shifts = _visible(seen, radius, min(count, 512),
                                    1.5 / rng.uniform(0.05, 1),
                                    int(rng.integers(_BLUR + 1)))
            seen[:, 2][rows] += shifts
        else:
            rows = np.arange(len(xyz))
        if self.floor:
            floor = (seen[::step] @ up).min() + self.floor * radius
            above = rows[seen.take(rows, 0) @ up > floor]
            rows = above if 4 * len(above) > len(rows) else rows
        if self.occlusion and rng.random() < 0.7:
            rows = rows[self._unoccluded(seen.take(rows, 0), radius, rng)]
        if self.lines:
            level = camera @ _frame(np.array([0.0, 0, 1]), camera[2]).T
            near, rises = self._on_lines(seen[rows] @ level, count, rng)
            rows = rows[near]
            seen[rows] += rises[:, None] * up
        rows = rng.permutation(rows)[:count]
        seen = seen.take(rows, 0)
        if self.noise:  # Half of it is a slow ripple, as a camera's is.
            seen[:, 2] += self.noise * radius * rng.random() * (
                rng.standard_normal(len(seen), np.float32) * rng.random() +
                _waves(seen, radius / 4, rng))
        if self.bleed and rng.random() < 0.5:
            self._trail(seen, radius, rng)
        return _turned(cloud.take(rows), _centred(seen, camera.T), turn)


def refit(cloud: Cloud, settings: dict) -> Cloud:
    """Treat a centred scan as the preprocessing ``settings`` treat a file."""
    if not settings['size']:
        cloud = replace(cloud, xyz=cloud.xyz / max(_radius(cloud.xyz), 1e-12))
    if settings.get('flat'):  # A scan's rows are in random order.
        turn = lying_flat(cloud.xyz[:_SUPPORTS // 2])
        cloud = _turned(cloud, _centred(cloud.xyz, turn), turn)
    return cloud
