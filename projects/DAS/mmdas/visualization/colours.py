"""The colours that the page and the pictures share, as RGB from 0 to 1."""
import colorsys

import numpy as np


def _rgb(codes: str) -> np.ndarray:
    return np.array([list(bytes.fromhex(c)) for c in codes.split()]) / 255


BLUE, ORANGE, GREY, INK = _rgb('2b6cb0 e8590c a9b4c2 1f2937')
#: From little to much.
SCALE = _rgb('440154 3b528b 21918c 5ec962 e8d21c')
_DISTINCT = _rgb('2b6cb0 f08c00 2f9e44 d6336c 7048e8 15aabf 8c564b d4b106 '
                 'f783ac 495057')
#: With more classes than this, no legend tells their colours apart.
MAX_LEGEND = 20


def class_colours(count: int) -> np.ndarray:
    """Give a colour for each class, and a last, grey one for the label −1."""
    more = [
        colorsys.hsv_to_rgb(0.618 * i % 1, 0.45, 0.95 - 0.2 * (i % 3))
        for i in range(len(_DISTINCT), count)
    ]
    return np.array([*_DISTINCT[:count], *more, GREY])


def sequential(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """Place values on ``SCALE``, which runs from low to high."""
    shares = (np.nan_to_num(values, nan=low) - low) / (high - low or 1)
    stops = np.linspace(0, 1, len(SCALE))
    return np.stack([np.interp(shares, stops, c) for c in SCALE.T], axis=-1)


def by_height(points: np.ndarray) -> np.ndarray:
    """Colour a cloud (N, 3) from its lowest point to its highest."""
    heights = points[:, 2]
    return sequential(heights, heights.min(), heights.max())


def highlighted(mask: np.ndarray) -> np.ndarray:
    """Colour the points of a mask orange, and the others blue."""
    return np.where(mask[..., None], ORANGE, BLUE)


def css(colour: np.ndarray) -> str:
    """Write a colour as ``#rrggbb``."""
    return '#' + bytes(round(255 * channel) for channel in colour).hex()
