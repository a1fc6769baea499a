"""Coloured clouds in a grid, ready for the page's viewer or for a picture."""
import base64
from dataclasses import dataclass, field

import numpy as np

from .predicted import spread

MAX_POINTS = 1024
#: Where the camera starts, in radians.
HEADING, ELEVATION = 0.6, 0.35


def packed(values: np.ndarray, kind: str = 'u1') -> str:
    """Encode values from 0 to 1 for a page, as whole numbers in base64."""
    top = np.iinfo(kind).max
    data = (top * np.nan_to_num(values).clip(0, 1)).round().astype(kind)
    return base64.b64encode(data.tobytes()).decode()


def packed_points(points: np.ndarray, fit: bool = True) -> str:
    """Encode points (N, 3) that are in the unit ball, or ``fit`` them in."""
    if fit:
        points = points - (points.min(0) + points.max(0)) / 2
        points = points / (np.linalg.norm(points, axis=1).max() or 1)
    return packed((points + 1) / 2, '<u2')


@dataclass
class Cloud:
    """One cell of a gallery.

    Attributes:
        points (np.ndarray): Shape (N, 3), with z up.
        colours (np.ndarray): RGB from 0 to 1, shape (N, 3).
        title (str): The first line of its caption.
        note (str): The second, such as the file's name.
    """
    points: np.ndarray
    colours: np.ndarray
    title: str
    note: str = ''


@dataclass
class Gallery:
    """Clouds that belong together.

    Attributes:
        name (str): A stem for its file and its anchor in the page.
        title (str): Its heading.
        text (str): How to read it.
        clouds (list[Cloud]): The cells, row by row.
        legend (list[tuple]): Pairs of a meaning and its colour.
        columns (int): Cells per row.
        views (int): So many cells in a row show the same shape, and share
            its position and scale.
        most (int): The most points that are drawn of a cloud.
    """
    name: str
    title: str
    text: str
    clouds: list[Cloud]
    legend: list[tuple[str, np.ndarray]] = field(default_factory=list)
    columns: int = 6
    views: int = 1
    most: int = MAX_POINTS

    def framed(self) -> list[tuple[Cloud, float]]:
        """Give each cloud, thinned and within the unit ball, with the height
        of the floor that it stands on."""
        cells = []
        for first in range(0, len(self.clouds), self.views):
            group = self.clouds[first:first + self.views]
            shape = np.concatenate([cloud.points for cloud in group])
            low, high = shape.min(0), shape.max(0)
            centre = (low + high) / 2
            radius = np.linalg.norm(shape - centre, axis=1).max() or 1
            for cloud in group:
                shown = spread(len(cloud.points), self.most)
                cells.append((
                    Cloud((cloud.points[shown] - centre) / radius,
                          cloud.colours[shown], cloud.title, cloud.note),
                    float((low - centre)[2] / radius)))
        return cells
