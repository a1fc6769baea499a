"""Working out how a text table is written, so that pandas can read it."""
import csv
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from ...errors import DataError

SEPARATORS = (';', '|', ',', '\t', ' ')
COMMENT = ('#', '//', '%')

_NUMBER = re.compile(
    r'[-+]?((\d[\d.,\']*\d|\d)\.?|[.,]\d+)(e[-+]?\d+)?|[-+]?(nan|inf)', re.I)
_LINE = re.compile(r'^.*$', re.M)
_SPACED_NUMBERS = re.compile(r'[-+\d.eE]*\d(\s+[-+\d.eE]*\d)+')
_MAX_PROBES = 100_000


@dataclass
class Layout:
    """The shape of a text table.

    Attributes:
        separator (str): A space stands for any run of white space.
        model (list[str]): The fields of a typical point.
        preamble (list[str]): The lines above the first point.
        start (int): The offset of the first point in the text.
    """

    separator: str
    model: list[str]
    preamble: list[str]
    start: int


def split(line: str, separator: str) -> list[str]:
    """Split one line into unquoted fields."""
    if separator == ' ':
        line = ' '.join(line.split())
    fields = next(csv.reader([line], delimiter=separator,
                             skipinitialspace=True))
    return [field.strip() for field in fields]


def find_layout(text: str) -> Layout:
    """Take a typical point as the model, and find where the points begin."""
    separator, model = _typical_row(text)
    preamble: list[str] = []
    for line in _LINE.finditer(text):
        fields = split(line[0], separator)
        if not (line[0].lstrip().startswith(COMMENT)
                or _is_heading(fields, model)):
            break
        preamble.append(line[0])
    return Layout(separator, model, preamble, line.start())


def _are_numbers(fields: list[str]) -> list[bool]:
    return [bool(_NUMBER.fullmatch(field)) for field in fields]


def _is_heading(fields: list[str], model: list[str]) -> bool:
    """Tell whether a line above the points is a title, count or header."""
    numbers = _are_numbers(fields)
    # Unless told otherwise, pandas heads its columns 0, 1, 2.
    filled = list(filter(None, fields))
    if filled == [str(i) for i in range(len(filled))]:
        return not (len(filled) == len(model) and all(map(str.isdigit, model)))
    # A point with a misspelt value must be reported, not skipped.
    if (len(fields) == len(model) and sum(numbers) >= 2
            and all(re.search(r'\d', field) for field in fields)):
        return False
    return sum(numbers) < 3 or bool(
        fields[0] and not numbers[0] and _NUMBER.fullmatch(model[0]))


def _typical_row(text: str) -> tuple[str, list[str]]:
    """Return the separator and the fields of a line with three numbers."""
    for line in _probes(text):
        for separator in SEPARATORS:
            fields = split(line, separator) if separator in line else []
            if (sum(_are_numbers(fields)) < 3
                    or any(map(_SPACED_NUMBERS.fullmatch, fields))):
                continue
            # Aligned columns are often set apart by several tabs.
            if separator == '\t' and '\t\t' in f'\t{line}':
                return ' ', split(line, ' ')
            return separator, fields
    raise DataError(
        'has no line with three numbers. Write one point per line, as x y z, '
        'or move the file away if it is not a point cloud.')


def _probes(text: str) -> Iterator[str]:
    """Yield lines from the middle on, where no header is, then the rest."""
    for start in (text.rfind('\n', 0, len(text) // 2) + 1, 0):
        for line in itertools.islice(_LINE.finditer(text, start),
                                     _MAX_PROBES):
            if not line[0].lstrip().startswith(COMMENT):
                yield line[0]
