"""Spreadsheets that give each file its class."""
import csv
import io
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import DataError
from ..files import decode
from . import ledger
from .class_map import name_key
from .readers import has_3d_suffix
from .readers.fields import plain_name

# Headings, in order of preference. Without them the cells decide.
_FILE = ('file', 'filename', 'file name', 'path', 'filepath', 'file path')
_CLASS = ('label', 'class', 'category', 'class name', 'label name', 'type',
          'klasse', 'classe', 'clase', 'kategorie', 'catégorie', 'categoria',
          'categoría', 'класс', '类别', 'クラス')
_NONE = ('', '-', '–', '?', 'n/a', 'nan')
# What Windows text in Cyrillic, Greek or an Asian script decodes to.
_GARBLED = re.compile('[\x80-\xff\u0152-\u0192\u02c6\u02dc\u2013-\u2122]{3}')
_UNICODE = ('utf-8', 'utf-16-le', 'utf-16-be')


class Row(NamedTuple):
    """A row of a sheet: its number, and its file and class as written, and
    all its cells by their headings."""
    line: int
    file: str
    label: str
    cells: dict[str, str]


def read_sheet(path: Path | str, names: Sequence[str]) -> dict[str, str]:
    """Give the class of each file that a spreadsheet labels.

    A row may give a file by its whole path or any ending of it, with or
    without the suffix, and a cloud in a stack as ``test.h5[12]``. A row whose
    class is empty, `-` or `n/a` labels nothing.

    Args:
        path (Path | str): A CSV file, as a spreadsheet program saves it.
        names (Sequence[str]): The files or clouds that it may label.

    Raises:
        DataError: If a row fits no file or several, or two rows disagree.
    """
    labels: dict[str, Row] = {}
    for row in read_rows(path, names):
        if row.label and name_key(row.label) != name_key(
                (other := labels.setdefault(row.file, row)).label):
            ledger.enter(path, ledger.REFUSED)
            raise DataError(
                f'{path}: lines {other.line} and {row.line} call {row.file} '
                f'both {other.label!r} and {row.label!r}. Keep one.')
    return {name: row.label for name, row in labels.items()}


def read_rows(path: Path | str, names: Sequence[str]) -> list[Row]:
    """Give a sheet's rows, each with one of ``names`` as its file."""
    index, rows = _Index(names), []
    spellings: dict[str, str] = {}  # People type both Chair and chair.
    try:
        for row in _rows(Path(path), index):
            if len(found := index.find(row.file)) == 1:
                label = spellings.setdefault(name_key(row.label), row.label)
                rows.append(row._replace(file=found[0], label=label))
            elif row.label:
                raise DataError(
                    f'line {row.line} has the file {row.file!r}, ' + (
                        f'which could be {found[0]} or {found[1]}. Give its '
                        'folder and suffix too.' if found else
                        'which is not among the clouds. Correct or remove '
                        'that row.'))
    except (DataError, OSError, csv.Error) as error:
        ledger.enter(path, ledger.REFUSED)
        raise DataError(f'{path}: {error}') from None
    ledger.enter(path, ledger.READ)
    return rows


class _Index:
    """Finds names by the ways in which people write them."""

    def __init__(self, names: Sequence[str]) -> None:
        self.whole = {_clean(name): name for name in names}
        self.endings = defaultdict(list)
        for name in names:
            parts = _key(name).split('/')
            for ending in ('/'.join(parts[i:]) for i in range(len(parts))):
                stem = os.path.splitext(ending)[0]
                # A spreadsheet takes 007 for a number, and saves 7.
                for key in {ending, stem, stem.lstrip('0') or '0'
                            if stem.isdecimal() else stem}:
                    self.endings[key].append(name)

    def find(self, cell: str) -> list[str]:
        if cell in self.whole:
            return [self.whole[cell]]
        parts = _key(cell).split('/')
        if found := self.endings.get('/'.join(parts)):
            return found
        if (row := re.fullmatch(r'(.*)(\[\d+\])', cell)) and (
                found := self.find(row[1])):
            return [name + row[2] for name in found]
        # A path from further up must still end in the whole name.
        for ending in ('/'.join(parts[i:]) for i in range(1, len(parts))):
            if found := [name for name in self.endings.get(ending, ())
                         if _key(name).count('/') == ending.count('/')]:
                return found
        return []


def _clean(cell: str) -> str:
    """Undo what typing, pasting and guarding against formulas do to text."""
    cell = re.sub('[\0\u200b]', '', unicodedata.normalize('NFC', cell))
    return re.sub(r"""^'(?=[-=+@])|^="(.*)"$""", r'\1', ' '.join(cell.split()))


def _key(name: str) -> str:
    return _clean(name).replace('\\', '/').casefold()


def is_sheet_of(path: Path, names: Sequence[str]) -> bool:
    """Tell whether a table gives classes to some of these files."""
    try:
        return any(row.label for row in _rows(path, _Index(names)))
    except (DataError, OSError, csv.Error):
        return False


def _rows(path: Path, index: _Index) -> list[Row]:
    data = path.read_bytes()
    if data.startswith((b'PK\3\4', b'\xd0\xcf\x11\xe0')):
        raise DataError('is a workbook. Save its sheet as "CSV UTF-8".')
    text = decode(data)

    def table(separator: str) -> dict[int, list[str]]:
        reader = csv.reader(io.StringIO(text), delimiter=separator,
                            skipinitialspace=True)
        rows = ((reader.line_num, list(map(_clean, row))) for row in reader)
        return {line: cells for line, cells in rows if any(cells)}

    def fits(cells: list[str]) -> bool:
        return len(cells) > 1 and any(map(index.find, filter(None, cells)))

    lines = max(map(table, ',;\t|'), key=lambda t: sum(map(fits, t.values())))
    rows = list(lines.values())
    if not any(map(fits, rows)):
        raise DataError(
            'has no row with a class and one of the files, such as '
            f'{next(iter(index.whole), "a.ply")}. Give it the columns `file` '
            'and `label`.')
    width = max(map(len, rows))
    rows = [row + [''] * (width - len(row)) for row in rows]
    start, file, label = _columns(rows, index)
    headings = list(map(plain_name, rows[start - 1])) if start else []
    found = [
        Row(line, row[file],
            '' if row[label].lower() in _NONE else _class_name(row[label]),
            dict(zip(headings, row, strict=False)))
        for line, row in list(zip(lines, rows, strict=True))[start:]
        if row[file] and row not in rows[:start]
    ]
    for row in found:
        if (match := _GARBLED.search(row.label)) and not any(
                match[0].encode(code) in data for code in _UNICODE):
            raise DataError(f'line {row.line} has the class {row.label!r}, '
                            'from a code page that the file does not name. '
                            'Save it as "CSV UTF-8".')
        if re.fullmatch(r'#[A-Z/0]+[!?]?', row.label):
            raise DataError(f'line {row.line} has the error {row.label} in '
                            'place of a class. Mend that cell.')
    return found


def _class_name(cell: str) -> str:
    """Write a whole number plainly, however it was formatted."""
    number = re.fullmatch(r'\d+([.,]\d+)?(E\+\d\d?)?', cell, re.I)
    if number and (number[1] or number[2] or not cell.isascii()) and (
            value := float(cell.replace(',', '.'))).is_integer():
        return str(int(value))
    return cell.rstrip('.') or cell


def _columns(rows: list[list[str]], index: _Index) -> tuple[int, int, int]:
    """Find the first row of data, and the columns of files and classes."""
    columns = list(zip(*rows, strict=True))
    # Numbers fit files called 1.ply too, so a whole name counts for more.
    hits = [[bool(cell and index.find(cell)) * (1 + has_3d_suffix(cell))
             for cell in column] for column in columns]
    file = max(range(len(columns)), key=lambda i: (
        any(plain_name(cell) in _FILE for cell in columns[i][:20]),
        sum(hits[i]), len(set(columns[i]))))
    start = next((i for i, cell in enumerate(columns[file])
                  if hits[file][i]), len(rows))
    for i in reversed(range(start)):
        headings = list(map(plain_name, rows[i]))
        for word in _CLASS:
            if headings.count(word) == 1:
                return i + 1, file, headings.index(word)
    others = [i for i, column in enumerate(columns)
              if i != file and any(column[start:])]
    if len(others) != 1:
        raise DataError('does not say which of its columns holds the class. '
                        'Head one column, and only one, `label`.')
    label, = others
    classes = set(columns[label][start:])
    while start and (above := rows[start - 1])[label] and (
            has_3d_suffix(above[file]) or above[label] in classes):
        start -= 1  # no heading, but a file that is missing
    return start, file, label
