"""A task made in code: clean furniture, and noisy partial scans of more."""
from pathlib import Path

import h5py
import numpy as np
from numpy.random import Generator

CLASSES = ('bed', 'cabinet', 'chair', 'lamp', 'sofa', 'table')
Box = tuple[float, float, float, float, float, float]


def _boxes(kind: str, rng: Generator) -> list[Box]:
    """Draw one piece as boxes: x, y, the base's z, width, depth, height."""
    size = rng.uniform

    def legs(width: float, depth: float, height: float) -> list[Box]:
        side = size(0.03, 0.08)
        return [(x * (width - side), y * (depth - side), 0, side, side, height)
                for x in (-0.5, 0.5) for y in (-0.5, 0.5)]

    def seat(w: float, d: float, h: float, thickness: float, back: float,
             arms: float) -> list[Box]:
        side = min(thickness, 0.2)
        return [
            *legs(w, d, h), (0, 0, h, w, d, thickness),
            (0, d / 2, h, w, side, thickness + back),
            *[(x * w, 0, h, side, d, thickness + arms)
              for x in (-0.5, 0.5) if arms > 0.1]
        ]

    if kind == 'chair':
        return seat(size(.4, .7), size(.4, .6), size(.3, .5), size(.04, .12),
                    size(.3, .6), size(-.3, .25))
    if kind == 'sofa':
        return seat(size(1.2, 2.2), size(.7, 1), size(.03, .15), size(.2, .35),
                    size(.3, .5), size(0, .3))
    if kind == 'bed':
        return seat(size(.9, 1.8), size(1.9, 2.2), size(.05, .25),
                    size(.15, .35), size(.1, .6), 0)
    if kind == 'table':
        w, d, h = size(.7, 1.8), size(.6, 1), size(.4, .8)
        return [*legs(w, d, h), (0, 0, h, w, d, size(.02, .12))]
    if kind == 'cabinet':
        w, d, h = size(.5, 1.4), size(.35, .6), size(.02, .2)
        return [*legs(w, d, h), (0, 0, h, w, d, size(.6, 1.8))]
    base, shade, h = size(.15, .35), size(.2, .5), size(.3, 1.4)
    return [(0, 0, 0, base, base, .04), (0, 0, 0, .04, .04, h),
            (0, 0, h, shade, shade, size(.15, .35))]


def _surface(boxes: list[Box], count: int,
             rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """Sample the boxes' faces by area; give points and outward normals."""
    corners, sizes = np.hsplit(np.array(boxes), 2)
    areas = sizes.prod(1, keepdims=True) / sizes
    box, axis = np.divmod(
        rng.choice(areas.size, count, p=areas.ravel() / areas.sum()), 3)
    normals = np.eye(3)[axis] * rng.choice([-1, 1], (count, 1))
    unit = np.where(normals, normals / 2, rng.uniform(-.5, .5, (count, 3)))
    return corners[box] + (unit + [0, 0, .5]) * sizes[box], normals


def _scan(boxes: list[Box], count: int, rng: Generator) -> np.ndarray:
    """See a piece from one side, partly hidden, noisy and at any heading."""
    points, normals = _surface(boxes, 8 * count, rng)
    view, cut, heading = rng.uniform(0, 2 * np.pi, 3)
    points = points[normals @ [np.cos(view), np.sin(view), 0.6] > 0]
    along = points @ [np.cos(cut), np.sin(cut), rng.uniform(-1, 0)]
    points = points[along <= np.quantile(along, rng.uniform(0.75, 1))][:count]
    extent = np.ptp(points, axis=0).max()
    floor = rng.integers(count // 10)
    points[:floor] = rng.uniform(-.4, .4, (floor, 3)) * [extent, extent, 0]
    cos, sin = np.cos(heading), np.sin(heading)
    points += rng.normal(0, 0.012 * extent, points.shape)
    return points @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])


def write_demo_task(folder: Path, per_class: int = 100,
                    num_points: int = 512) -> tuple[Path, Path]:
    """Write the domains ``cad`` and ``scans`` as h5; give their paths."""
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(len(CLASSES)), per_class)
    for domain in ('cad', 'scans'):
        (folder / domain).mkdir(parents=True)
        for split in ('train', 'test'):
            pieces = [_boxes(CLASSES[label], rng) for label in labels]
            with h5py.File(folder / domain / f'{split}.h5', 'w') as file:
                file['data'] = np.array([
                    _scan(boxes, num_points, rng) if domain == 'scans' else
                    _surface(boxes, num_points, rng)[0] for boxes in pieces
                ], np.float32)
                file['label'] = labels
                file.attrs['classes'] = CLASSES
    return folder / 'cad', folder / 'scans'
