"""The colours that the page and the pictures share, as RGB from 0 to 1."""
import numpy as np

from ..palette import GREY, rgb

BLUE, ORANGE, INK, RED = rgb('2b6cb0 e8590c 1f2937 e00000')
#: From little to much.
SCALE = rgb('440154 3b528b 21918c 5ec962 e8d21c')
#: With more classes than this, no legend tells their colours apart.
MAX_LEGEND = 20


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


def doubt(confidences: np.ndarray) -> np.ndarray:
    """Go from grey at full confidence to red at a half."""
    return GREY + (2 - 2 * confidences[..., None]).clip(0, 1) * (RED - GREY)


def css(colour: np.ndarray) -> str:
    """Write a colour as ``#rrggbb``."""
    return '#' + bytes(round(255 * channel) for channel in colour).hex()
