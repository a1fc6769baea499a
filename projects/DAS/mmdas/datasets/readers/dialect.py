"""Finding the separator, the header and the points of a text table."""
import csv
import re
from dataclasses import dataclass
from pathlib import Path

from ...errors import DataError
from ...files import decode
from .limits import check_count, check_length

SEPARATORS = (';', '|', ',', '\t', ' ')
COUNT = re.compile(r'[ \t]*(\d+)[ \t;,]*')
_NUMBER = re.compile(
    r'[-+]?((\d[\d.,\']*\d|\d)\.?|[.,]\d+)(e[-+]?\d+)?|[-+]?(nan|inf)', re.I)
_SPACED_NUMBERS = re.compile(r'[-+\d.eE]*\d(\s+[-+\d.eE]*\d)+')


@dataclass
class Table:
    """The lines of a text file, and which of them are points.

    Attributes:
        lines (list[str]): All of them.
        rows (list[int]): The indices of the points.
        separator (str): A space stands for any run of white space.
        width (int): The number of values in a typical point.
    """

    lines: list[str]
    rows: list[int]
    separator: str
    width: int


def split(line: str, separator: str) -> list[str]:
    """Split one line into unquoted fields."""
    if separator == ' ':
        line = ' '.join(line.split())
    return [field.strip() for field in next(csv.reader(
        [line], delimiter=separator, skipinitialspace=True))]


def count_numbers(fields: list[str]) -> int:
    """Count the fields that are numbers, with either decimal mark."""
    return sum(bool(_NUMBER.fullmatch(field)) for field in fields)


def load_table(path: Path) -> Table:
    """Take a typical point as the model, and find where the points begin."""
    lines = decode(path.read_bytes()).split('\n')
    check_count(len(lines), what='lines')
    rows = [i for i, line in enumerate(map(str.lstrip, lines))
            if line and not line.startswith(('#', '//', '%'))]
    # No header reaches to the middle.
    separator, model = _typical_row(
        [lines[i] for i in rows[len(rows) // 2:][:50_000] + rows[:50_000]])
    first = next(k for k, i in enumerate(rows)
                 if not _is_heading(split(lines[i], separator), model))
    above = lines[rows[first - 1]] if first else ''
    # A full row with only its first value is the ID of a missing point.
    if COUNT.fullmatch(above) and len(split(above, separator)) != len(model):
        # A PTS file has a count above each of its scans.
        counts = {i: int(match[1]) for i in rows[first - 1:]
                  if (match := COUNT.fullmatch(lines[i]))}
        rows, first = [i for i in rows[first:] if i not in counts], 0
        check_length(sum(bool(lines[i].strip(';,\t ')) for i in rows),
                     sum(counts.values()))
    return Table(lines, rows[first:], separator, len(model))


def _typical_row(lines: list[str]) -> tuple[str, list[str]]:
    """Return the separator and the fields of a line with three numbers."""
    for line in lines:
        for separator in SEPARATORS:
            fields = split(line, separator)
            if count_numbers(fields) >= 3 and not any(
                    map(_SPACED_NUMBERS.fullmatch, fields)):
                # Aligned columns are often set apart by several tabs.
                aligned = separator == '\t' and '\t\t' in f'\t{line}'
                return (' ', split(line, ' ')) if aligned else (separator,
                                                                fields)
    raise DataError(
        'has no line with three numbers. Write one point per line, as x y z, '
        'or move the file away if it is not a point cloud.')


def _is_heading(fields: list[str], model: list[str]) -> bool:
    """Tell whether a line above the points is a title, count or header."""
    # Unless told otherwise, pandas heads its columns 0, 1, 2.
    filled = list(filter(None, fields))
    if filled == [str(i) for i in range(len(filled))]:
        return not (len(filled) == len(model) and all(map(str.isdigit, model)))
    # A point with a misspelt value must be reported, not skipped.
    if (len(fields) == len(model) and count_numbers(fields) >= 2
            and all(re.search(r'\d', field) for field in fields)):
        return False
    return count_numbers(fields) < 3 or bool(
        fields[0] and count_numbers(model[:1]) > count_numbers(fields[:1]))
