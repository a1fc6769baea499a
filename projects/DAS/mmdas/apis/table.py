"""Predictions as rows, and the CSV file that holds them."""
import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from ..files import atomic

COLUMNS = ('file', 'label', 'confidence')
UNCERTAIN = 'uncertain'


def rows_for(file: str,
             scores: np.ndarray,
             classes: Sequence[str],
             min_confidence: float = 0.0) -> list[tuple[str, str, float]]:
    """Give a cloud's row or, for scores (N, C), one for each part found."""
    scores = np.atleast_2d(scores)
    labels, confidences = scores.argmax(1), scores.max(1)
    means = {i: float(confidences[labels == i].mean()) for i in set(labels)}
    return [(file, classes[i] if mean >= min_confidence else UNCERTAIN, mean)
            for i, mean in sorted(means.items())]


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running a name as a formula."""
    return f"'{cell}" if cell.startswith(tuple('=+-@\t\r')) else cell


def write_table(path: Path, rows: Iterable[tuple[str, str, float]]) -> None:
    """Write ``file,label,confidence``."""
    with atomic(path) as partial, open(partial, 'w', newline='',
                                       encoding='utf-8',
                                       errors='backslashreplace') as out:
        writer = csv.writer(out, lineterminator='\n')
        writer.writerow(COLUMNS)
        writer.writerows((as_text(file), as_text(label), f'{confidence:.4f}')
                         for file, label, confidence in rows)
