"""XYZ, TXT, PTS and CSV files."""
import io
import re
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...errors import DataError
from ..cloud import Cloud
from .columns import from_columns, from_table, named_axes, unnamed_axes
from .contents import Contents
from .decoding import decode
from .limits import check_complete, check_count
from .text_header import check_unnamed, header_names
from .text_layout import Layout, find_layout, split

if TYPE_CHECKING:
    import pandas as pd

_NAN = ['nan', 'NaN', 'NAN', '-nan', 'nan(ind)', '-nan(ind)', '1.#QNAN', 'NA',
        'N/A', 'n/a', 'null', 'NULL', 'None']
_COUNT_LINE = re.compile(r'\n[ \t]*(\d+)[ \t;,]*(?=\n)')
_IGNORED_LINE = re.compile(r'\n[ \t]*(?:#|//|%)[^\n]*')
_SUMMARY_LINE = re.compile(r'^"?(total|sum|mean|average)\b', re.I | re.M)


def read_text(path: Path) -> Contents:
    """Read a table with one point on each line."""
    text = decode(path.read_bytes())
    check_count(text.count('\n'), what='lines')
    layout = find_layout(text)
    # Emptying lines, instead of removing them, keeps the line numbers.
    body = '\n' * (len(layout.preamble) + 1) + text[layout.start:] + '\n'
    del text
    if any(mark in body for mark in '#/%'):
        body = _IGNORED_LINE.sub('\n', body)
    declared = _declared_count(layout)
    if declared:  # A PTS file has a count line above each of its scans.
        declared += sum(map(int, _COUNT_LINE.findall(body)))
        body = _COUNT_LINE.sub('\n', body)
    body = _with_decimal_points(body[1:], layout.separator)

    frame = _parse(body, layout)
    check_complete(len(frame), declared)
    if summary := _SUMMARY_LINE.search(body[-2000:]):
        raise DataError(f'ends with a {summary[1]!r} line, which is not a '
                        'point. Remove that line.')
    return Contents([_as_cloud(frame, layout, body)])


def _as_cloud(frame: 'pd.DataFrame', layout: Layout, body: str) -> Cloud:
    """Pick x, y and z by their names, or else by their position."""
    numeric = [i for i in frame if _holds_numbers(frame[i])]
    if names := header_names(layout, len(numeric)):
        axes = named_axes(names) or []
        return from_columns({
            name or f'column_{i + 1}':
            _numbers(frame[i], body) if i in axes else frame[i].to_numpy()
            for i, name in enumerate(names)})
    if len(numeric) < 3:
        raise DataError('has fewer than three columns of numbers. Write one '
                        'point per line, as x y z in plain numbers.')
    table = np.stack([_numbers(frame[i], body) for i in numeric], axis=1)
    span = unnamed_axes(table)
    if len(numeric) > span.stop:
        check_unnamed(layout)
    return from_table(table, span)


def _declared_count(layout: Layout) -> int:
    """Return the number on a count line just above the points, or 0."""
    above = ''.join(layout.preamble[-1:])
    match = _COUNT_LINE.match(f'\n{above}\n')
    # A full row with only its first value is the ID of a missing point.
    if not match or len(split(above, layout.separator)) == len(layout.model):
        return 0
    return int(match[1])


def _with_decimal_points(body: str, separator: str) -> str:
    """Turn decimal commas into points, unless they could mean more."""
    sample = body[:20_000]
    if separator == ',':
        if '.' not in sample and re.search(r',0\d+,.*,.*,', sample):
            raise DataError(
                'seems to use commas both as decimal marks and between '
                'values. Save it with decimal points or with semicolons.')
        return re.sub(r'"([-+]?\d*),(\d+(?:[eE][-+]?\d+)?)"', r'\1.\2', body)
    if ',' not in body:
        return body
    grouped = re.search(r'\d,\d{3}', sample)
    if (grouped and re.search(r'(?<![\d,.])\d{3}(?![\d,])', sample)
            and not re.search(r'(?<!\d)0,|\d{4},|,(?!\d{3}(?!\d))', sample)):
        raise DataError(
            'has commas that could mark decimals or thousands (as in '
            f'{grouped[0]}). Save it with decimal points and without '
            'thousands separators.')
    return body.replace(',', '.')


def _parse(body: str, layout: Layout) -> 'pd.DataFrame':
    """Read the rows, which must all be as long as the typical one."""
    import pandas as pd

    spaced, width = layout.separator == ' ', len(layout.model)
    # pandas pads short rows, and takes a long first row to hold an index.
    head, tail = body.lstrip('\n')[:9999], body[-9999:].rstrip('\n ')
    for line in (head.partition('\n')[0], tail.rpartition('\n')[2]):
        fields = split(line, layout.separator)
        if any(fields) and len(fields) != width:
            raise _ragged(body, layout)
    try:
        frame = pd.read_csv(
            io.BytesIO(body.encode()), header=None, names=range(width),
            sep=r'\s+' if spaced else layout.separator, low_memory=False,
            skipinitialspace=True, keep_default_na=False,
            na_values=_NAN if spaced else [*_NAN, ''])
    except pd.errors.ParserError as error:
        raise _ragged(body, layout) from error
    last = frame[width - 1]
    if spaced and last.dtype.kind == 'O' and (last == '').any():
        raise _ragged(body, layout)
    return frame


def _ragged(body: str, layout: Layout) -> DataError:
    """Describe the first row whose length differs from the typical one."""
    width = len(layout.model)
    for number, line in enumerate(io.StringIO(body), start=1):
        fields = split(line.rstrip('\n'), layout.separator)
        if any(fields) and len(fields) != width:
            return DataError(
                f'line {number} has {len(fields)} values where others have '
                f'{width} ({line.strip()[:60]!r}). Fix or remove that line; '
                'if the file is cut short, copy it again.')
    return DataError('has rows of different lengths or an unclosed quote. '
                     'Write one point per line, as x y z.')


def _holds_numbers(column: 'pd.Series') -> bool:
    """Tell numbers, even misspelt ones, from names, dates and blanks."""
    if column.dtype.kind in 'fiu':
        return not np.isnan(column.to_numpy()).all()
    sample = column.dropna()[:100].astype(str)
    return sample.str.fullmatch(r'[-+−(]?[\d.,\'\s]+([eE][-+]?\d+)?[-)]?'
                                r'|.*\d\.\d+ ?[a-zµ]{1,2}').mean() > 0.5


def _numbers(column: 'pd.Series', body: str) -> np.ndarray:
    """Convert a coordinate column, or name its first bad value."""
    import pandas as pd

    if column.dtype.kind in 'fiu':
        return column.to_numpy(np.float64)
    column = column.astype(str).where(column.notna()).str.strip()
    values = pd.to_numeric(column, errors='coerce')
    bad = column[values.isna() & column.notna() & ~column.isin([*_NAN, ''])]
    if len(bad):
        value = bad.iloc[0]
        line = body.count('\n', 0, max(body.find(value), 0)) + 1
        raise DataError(
            f'line {line} has {value[:40]!r} in place of a coordinate. Write '
            'plain numbers, without units or thousands separators; if that '
            'column is no coordinate, name x, y and z in a header line.')
    return values.to_numpy(np.float64)
