"""Turn drawings into SVG or pixels, with no display and no global state."""
import io
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.figure import Figure
from PIL import Image

#: Draws on an empty figure, and sets its size.
Drawing = Callable[[Figure], None]

_STYLE = {
    # Names are text: `$` starts no formula, and a browser finds the fonts.
    'text.parse_math': False,
    'svg.fonttype': 'none',
    'svg.hashsalt': 'mmdas',
    'font.size': 9,
    'text.color': '#1f2937',
    'axes.edgecolor': '#c5ccd6',
    'axes.labelcolor': '#566173',
    'axes.titlesize': 10,
    'axes.titleweight': 'bold',
    'axes.titlelocation': 'left',
    'axes.spines.top': False,
    'axes.spines.right': False,
    'axes.axisbelow': True,
    'grid.color': '#e8ecf1',
    'xtick.color': '#566173',
    'ytick.color': '#566173',
    'legend.frameon': False,
}


def _render(drawing: Drawing, **options: Any) -> io.BytesIO:
    file = io.BytesIO()
    with matplotlib.style.context(['default', _STYLE]), \
            warnings.catch_warnings():
        warnings.filterwarnings(
            'ignore', 'Glyph .* missing|Matplotlib currently does not support')
        figure = Figure()
        drawing(figure)
        figure.savefig(file, bbox_inches='tight', **options)
    return file


def to_svg(drawing: Drawing) -> str:
    """Give an ``<svg>`` element, in which text stays text."""
    metadata = dict.fromkeys(('Creator', 'Date', 'Format', 'Type'))
    svg = _render(drawing, format='svg', metadata=metadata).getvalue().decode()
    return svg[svg.index('<svg'):]


def to_image(drawing: Drawing) -> np.ndarray:
    """Give RGB pixels, shape (H, W, 3)."""
    with Image.open(_render(drawing, format='png', dpi=120)) as image:
        return np.array(image.convert('RGB'))
