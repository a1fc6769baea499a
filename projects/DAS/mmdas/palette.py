"""The colour of each class, in pictures and in labelled files alike."""
import colorsys

import numpy as np


def rgb(codes: str) -> np.ndarray:
    """Read hexadecimal colours as rows of RGB from 0 to 1."""
    return np.array([list(bytes.fromhex(c)) for c in codes.split()]) / 255


GREY, = rgb('a9b4c2')
_DISTINCT = rgb('2b6cb0 f08c00 2f9e44 d6336c 7048e8 15aabf 8c564b d4b106 '
                'f783ac 495057')


def class_colours(count: int) -> np.ndarray:
    """Give a colour for each class, and a last, grey one for the label −1."""
    more = [
        colorsys.hsv_to_rgb(0.618 * i % 1, 0.45, 0.95 - 0.2 * (i % 3))
        for i in range(len(_DISTINCT), count)
    ]
    return np.array([*_DISTINCT[:count], *more, GREY])
