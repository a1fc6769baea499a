"""Draw a gallery as a still picture; ``viewer.js`` draws it in the page."""
import math

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ..palette import GREY
from .gallery import ELEVATION, HEADING, Gallery
from .text import short

# A cell holds the unit ball and two lines of caption.
_WIDTH, _HEIGHT, _INCHES = 2.3, 2.9, 0.8
_FLOOR = 0.75 * np.exp(1j * np.linspace(0, 2 * np.pi, 48))


def project(points: np.ndarray) -> np.ndarray:
    """Map points (N, 3) to right, up and towards the camera."""
    x, y, z = points.T
    right = x * math.cos(HEADING) - y * math.sin(HEADING)
    away = x * math.sin(HEADING) + y * math.cos(HEADING)
    cos, sin = math.cos(ELEVATION), math.sin(ELEVATION)
    return np.stack([right, z * cos + away * sin, z * sin - away * cos], 1)


def draw_gallery(figure: Figure, gallery: Gallery) -> None:
    """Draw each cloud on a floor, above its caption."""
    columns = min(gallery.columns, len(gallery.clouds))
    width = columns * _WIDTH
    height = math.ceil(len(gallery.clouds) / columns) * _HEIGHT
    figure.set_size_inches(width * _INCHES, height * _INCHES)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(-height, 0))
    axes.set_axis_off()
    axes.set_title(short(gallery.title, 120))
    floors, dots, tints, sizes = [], [], [], []
    for cell, (cloud, floor) in enumerate(gallery.framed()):
        row, column = divmod(cell, columns)
        x, y = (column + 0.5) * _WIDTH, -row * _HEIGHT - 1.1
        ring = np.stack([_FLOOR.real, _FLOOR.imag, 0 * _FLOOR.real + floor], 1)
        floors.append(project(ring)[:, :2] + (x, y))
        seen = project(cloud.points)
        order = seen[:, 2].argsort()
        haze = 0.2 * (1 - seen[order, 2:].clip(-1, 1))
        dots.append(seen[order, :2] + (x, y))
        tints.append(cloud.colours[order] * (1 - haze) + haze)
        sizes.append(np.full(len(order), min(16, 170 / len(order)**0.55)))
        axes.text(x, y - 1.35, short(cloud.title, 32), ha='center', size=8)
        axes.text(x, y - 1.55, short(cloud.note, 30), ha='center', size=7,
                  color='#566173')
    axes.add_collection(
        PolyCollection(floors, facecolor='#eef1f5', edgecolor=GREY,
                       linewidth=0.4))
    right, up = np.concatenate(dots).T
    axes.scatter(right, up, s=np.concatenate(sizes),
                 c=np.concatenate(tints).clip(0, 1), linewidths=0)
    if gallery.legend:
        axes.legend([Patch(color=tuple(c)) for _, c in gallery.legend],
                    [short(name) for name, _ in gallery.legend], ncol=8,
                    loc='upper center', bbox_to_anchor=(0.5, 0))
