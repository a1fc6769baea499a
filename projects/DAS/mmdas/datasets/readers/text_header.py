"""What the lines above a text table say about it."""
import re

from ...errors import DataError
from .columns import UNIT_IN_BRACKETS, named_axes
from .text_layout import SEPARATORS, Layout, split

_MAX_HEADER_LINES = 200
_LATITUDE = re.compile(r'\blat(itude)?\b', re.I)
_LONGITUDE = re.compile(r'\b(lng|lon|long|longitude)\b', re.I)


def header_names(layout: Layout, num_numeric: int) -> list[str] | None:
    """Return the names in a header that has x, y and z, if one does.

    Args:
        layout (Layout): The table's layout.
        num_numeric (int): How many of its columns hold numbers.
    """
    widths = (len(layout.model), len(_trimmed(layout.model)))
    for line in reversed(layout.preamble[:_MAX_HEADER_LINES]):
        line = UNIT_IN_BRACKETS.sub('', line).lstrip('#/% ')
        for separator in (layout.separator, *SEPARATORS):
            names = _trimmed(split(line, separator))
            axes = named_axes(names)
            if axes and len(names) in widths:
                return names
            if axes and max(axes) > 2 and num_numeric > 3:
                raise DataError(
                    f'has {len(names)} names in its header ({line[:60]!r}) '
                    f'for {widths[1]} columns. Give each column one name, '
                    'without spaces.')
        if _LATITUDE.search(line) and _LONGITUDE.search(line):
            raise DataError(
                'gives latitude and longitude, which distort a shape. '
                'Project it to metres (UTM, for example) and call the '
                'columns x, y and z.')
    return None


def check_unnamed(layout: Layout) -> None:
    """Refuse a table whose header names its columns, but not as x, y, z."""
    if layout.separator == ' ' or not layout.preamble:
        return  # a title would pass for names
    names = split(layout.preamble[-1], layout.separator)
    # Names such as V1 or column_2 say nothing.
    telling = [name for name in names if name and not name[-1].isdigit()]
    if len(names) == len(layout.model) and len(telling) >= 3:
        raise DataError(
            f'has no x, y and z in its header ({", ".join(names)[:80]}). '
            'Give the coordinates those names.')


def _trimmed(fields: list[str]) -> list[str]:
    """Drop the empty field that a separator at the end of a line leaves."""
    return fields[:-1] if fields and not fields[-1] else fields
