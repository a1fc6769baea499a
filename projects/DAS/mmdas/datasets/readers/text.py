"""XYZ, TXT, PTS and CSV files."""
import io
import re
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...errors import DataError
from ..preprocess import UNITS
from .columns import from_columns, from_table, named_axes, unnamed_axes
from .contents import Contents
from .dialect import SEPARATORS, Table, load_table, split
from .fields import BRACKETS, NAMES, plain_name
from .formats import register_format
from .misreads import DEGREES

if TYPE_CHECKING:
    import pandas as pd

TEXT_SUFFIXES = ('.asc', '.csv', '.pts', '.tsv', '.txt', '.xyz', '.xyzi',
                 '.xyzn', '.xyzrgb')
_NAN = ['nan', 'NaN', 'NAN', '-nan', 'nan(ind)', '-nan(ind)', '1.#QNAN', 'NA',
        'N/A', 'n/a', 'null', 'NULL', 'None', '']
_NO_AXES = {'t', 'time', 'timestamp', 'stamp', 'gps', 'gpstime', 'frame', 'id',
            'index', 'range', 'distance', 'azimuth', 'theta', 'phi', 'r',
            'red', 'nx', 'normal', *NAMES['intensity'], *NAMES['label']}
_LATITUDE = re.compile(r'(?=.*\blat(itude)?\b).*\b(lng|long?|longitude)\b')
_X_IN_DEGREES = re.compile(r'\bx ?[\[(] ?(°|deg)', re.I)


@register_format(*TEXT_SUFFIXES)
def read_text(path: Path) -> Contents:
    """Read a table with one point on each line."""
    table = load_table(path)
    frame = _parse(table)
    numeric = [i for i in frame if _holds_numbers(frame[i])]
    if header := find_header(table):
        line, _, names = header
        axes = named_axes(names) or []
        cloud = from_columns({
            name if name and name not in names[:i] else f'column_{i + 1}':
            _numbers(frame[i], table) if i in axes else frame[i].to_numpy()
            for i, name in enumerate(names)})
        unit = re.search(rf'\bx ?[\[(_ ]({"|".join(UNITS)})\b',
                         table.lines[line].lower())
        return Contents([cloud], unit=unit[1] if unit else None)
    if len(numeric) < 3:
        raise DataError('has fewer than three columns of numbers. Write one '
                        'point per line, as x y z in plain numbers.')
    values = np.stack([_numbers(frame[i], table) for i in numeric], axis=1)
    first = unnamed_axes(values).start
    _check_unnamed(table, numeric[first:],
                   not (np.diff(values[:, first]) < 0).any())
    return Contents([from_table(values)])


def find_header(table: Table) -> tuple[int, str, list[str]] | None:
    """Give the line that names x, y and z, its separator and its names."""
    row = split(table.lines[table.rows[len(table.rows) // 2]], table.separator)
    widths = (table.width, table.width - (row[-1:] == ['']))
    for i in reversed(range(min(table.rows[0], 200))):
        line = BRACKETS.sub('', table.lines[i]).lstrip('#/% ')
        for separator in (table.separator, *SEPARATORS):
            names = split(line.rstrip(separator + ' '), separator)
            axes = named_axes(names)
            if axes and len(names) in widths:
                if _X_IN_DEGREES.search(table.lines[i]):
                    raise DataError(DEGREES)
                return i, separator, names
            if axes and max(axes) > 2 and widths[1] > 3:
                raise DataError(
                    f'has {len(names)} names in its header ({line[:60]!r}) '
                    f'for {widths[1]} columns. Give each column one name, '
                    'without spaces.')
        if _LATITUDE.match(plain_name(line)):
            raise DataError(DEGREES)
    return None


def _check_unnamed(table: Table, columns: list[int], rising: bool) -> None:
    """Refuse a header by which the first of `columns` are not x, y and z."""
    line = table.lines[table.rows[0] - 1] if table.rows[0] else ''
    names = split(BRACKETS.sub('', line).lstrip('#/% '), table.separator)
    if len(names) != table.width:
        return
    words = [plain_name(names[i]).split() or ['0'] for i in columns]
    # Names such as V1 say nothing, and words between spaces may be a title.
    telling = (rising or table.separator != ' ') and sum(
        not name[-1][-1].isdigit() for name in words) >= 3
    starts, ends = (''.join(name[i][i] for name in words) for i in (0, -1))
    if ((telling and len(columns) > 3) or starts.startswith('uvd')
            or 'xyz' in f'{starts[1:]} {ends[1:]}'
            or any(name[0] in _NO_AXES for name in words[:3])):
        raise DataError(
            f'has no x, y and z in its header ({", ".join(names)[:80]}). '
            'Give the coordinates those names.')


def _with_decimal_points(body: str, separator: str) -> str:
    """Turn decimal commas into points, unless they could mean more."""
    sample = body[:20_000]
    if separator == ',':
        if '.' not in sample and re.search(r',0\d+,.*,.*,', sample):
            raise DataError(
                'seems to use commas both as decimal marks and between '
                'values. Save it with decimal points or with semicolons.')
        return re.sub(r'"([-+]?\d*),(\d+(?:[eE][-+]?\d+)?)"', r'\1.\2', body)
    grouped = re.search(r'\d,\d{3}', sample)
    if (grouped and re.search(r'(?<![\d,.])\d{3}(?![\d,])', sample)
            and not re.search(r'(?<!\d)0,|\d{4},|,(?!\d{3}(?!\d))', sample)):
        raise DataError(
            'has commas that could mark decimals or thousands (as in '
            f'{grouped[0]}). Save it with decimal points and without '
            'thousands separators.')
    return body.replace(',', '.')


def _parse(table: Table) -> 'pd.DataFrame':
    """Read the rows, which must all be as long as the typical one."""
    import pandas as pd

    rows = [table.lines[i] for i in table.rows]
    if summary := re.search(r'^"?(total|sum|mean|average)\b',
                            '\n'.join(rows[-5:]), re.I | re.M):
        raise DataError(f'ends with a {summary[1]!r} line, which is not a '
                        'point. Remove that line.')
    # pandas takes a long first row to hold an index, and pads short ones.
    _check_widths(table, table.rows[:1])
    body = _with_decimal_points('\n'.join(rows), table.separator)
    try:
        frame = pd.read_csv(
            io.BytesIO(body.encode()), header=None, names=range(table.width),
            sep=table.separator.replace(' ', r'\s+'), low_memory=False,
            skipinitialspace=True, keep_default_na=False, na_values=_NAN)
    except pd.errors.ParserError:
        _check_widths(table, table.rows)
        raise
    _check_widths(table, [
        table.rows[i] for i in np.flatnonzero(frame[table.width - 1].isna())])
    return frame


def _check_widths(table: Table, rows: list[int]) -> None:
    for i in rows:
        fields = split(table.lines[i], table.separator)
        if any(fields) and len(fields) != table.width:
            raise DataError(
                f'line {i + 1} has {len(fields)} values where others have '
                f'{table.width} ({table.lines[i].strip()[:60]!r}). Fix or '
                'remove that line; if the file is cut short, copy it again.')


def _holds_numbers(column: 'pd.Series') -> bool:
    """Tell numbers, even misspelt ones, from names, dates and blanks."""
    if column.dtype.kind in 'fiu':
        return not column.isna().all()
    return column.dropna()[:100].astype(str).str.fullmatch(
        r'[-+−(]?[\d.,\'\s]+([eE][-+]?\d+)?[-)]?|.*\d\.\d+ ?[a-zµ]{1,2}'
    ).mean() > 0.5


def _numbers(column: 'pd.Series', table: Table) -> np.ndarray:
    """Convert a column, or name its first bad value."""
    import pandas as pd

    if column.dtype.kind in 'fiu':
        return column.to_numpy(np.float64)
    column = column.astype(str).where(column.notna(), '').str.strip()
    values = pd.to_numeric(column, errors='coerce')
    for i in np.flatnonzero(values.isna() & ~column.isin(_NAN))[:1]:
        raise DataError(
            f'line {table.rows[i] + 1} has {column[i][:40]!r} in place of a '
            'number. Write plain numbers, without units or thousands '
            'separators; if that column is no coordinate, name x, y and z in '
            'a header line.')
    return values.to_numpy(np.float64)
