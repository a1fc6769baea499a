"""XYZ, TXT, PTS and CSV files."""
import io
from pathlib import Path

from .columns import unnamed_axes
from .contents import Contents
from .decoding import decode
from .text_layout import find_layout


def read_text(path: Path) -> Contents:
    """Read a table with one point on each line."""
    import pandas as pd

    text = decode(path.read_bytes())
    layout = find_layout(text)
    separator = r'\s+' if layout.separator == ' ' else layout.separator
    table = pd.read_csv(io.StringIO(text[layout.start:]), sep=separator,
                        header=None).to_numpy(float)
    return Contents([table[:, unnamed_axes(table)]])
