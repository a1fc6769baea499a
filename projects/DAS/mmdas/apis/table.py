"""The CSV file that holds predictions."""
import csv
from collections.abc import Iterable
from pathlib import Path

from ..files import output

COLUMNS = ('file', 'label', 'confidence')


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running a name as a formula."""
    return f"'{cell}" if cell.startswith(tuple('=+-@\t\r')) else cell


def write_table(path: Path, rows: Iterable[tuple[str, str, float]],
                option: str | None = '--out') -> None:
    """Write ``file,label,confidence``; ``option`` is that of ``output``."""
    with output(path, option) as partial, open(
            partial, 'w', newline='', encoding='utf-8',
            errors='backslashreplace') as out:
        writer = csv.writer(out, lineterminator='\n')
        writer.writerow(COLUMNS)
        writer.writerows((as_text(file), as_text(label), f'{confidence:.4f}')
                         for file, label, confidence in rows)
