"""The CSV file that holds predictions."""
import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..files import output
from ..tasks.base import Row


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running a name as a formula."""
    return f"'{cell}" if cell.startswith(tuple('=+-@\t\r')) else cell


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Row],
                option: str | None = '--out') -> None:
    """Write a task's rows; ``option`` is that of ``output``."""
    with output(path, option) as partial, open(
            partial, 'w', newline='', encoding='utf-8',
            errors='backslashreplace') as out:
        writer = csv.writer(out, lineterminator='\n')
        writer.writerow(columns)
        writer.writerows([
            as_text(x) if isinstance(x, str) else
            format(x, '.4f' if column == 'confidence' else '.10g')
            for column, x in zip(columns, row, strict=True)] for row in rows)
