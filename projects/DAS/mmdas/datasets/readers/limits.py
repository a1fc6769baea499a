"""Limits, which readers check before they allocate what a header claims."""
from ...errors import DataError

MAX_POINTS = 50_000_000  # in one cloud
MAX_SCENE_POINTS = 250_000_000  # in one LAS or LAZ scene, read in parts
MAX_STACK_POINTS = 200_000_000  # in all the clouds of one file
MAX_FACES = 20_000_000
MAX_COLUMNS = 24  # unnamed values per point in an array
MAX_FILE_BYTES = 8 * 2**30
CAD_SECONDS = 60  # to turn one STEP or IGES file into triangles


def check_count(count: int, limit: int = MAX_POINTS,
                what: str = 'points') -> None:
    """Refuse a number of points or faces that is past its limit."""
    if not 0 <= count <= limit:
        raise DataError(
            f'declares {count:,} {what}, and the limit is {limit:,}. If '
            'the count is right, subsample or split the file; if not, it '
            'is damaged, so export it again.')


def check_complete(found: int, declared: int, what: str = 'points') -> None:
    """Refuse a file that holds less than its header declares."""
    if found < declared:
        raise DataError(
            f'is cut short: it declares {declared:,} {what} but holds '
            f'{found:,}. Copy or export it again.')


def check_length(found: int, declared: int, what: str = 'points') -> None:
    """Refuse a file that holds less or more than its header declares."""
    check_complete(found, declared, what)
    if found > declared:
        raise DataError(
            f'is longer than its header says: it declares {declared:,} '
            f'{what} but holds {found:,}. It may have been appended to, or '
            'copied in text mode. Copy or export it again.')


def check_body(body: bytes, declared: int) -> None:
    """As :func:`check_length` for bytes, which blanks may follow."""
    padded = len(body) > declared and not body[declared:].strip(b'\0\r\n ')
    check_length(declared if padded else len(body), declared, 'bytes of data')
