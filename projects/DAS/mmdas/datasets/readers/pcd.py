"""PCD files: text, binary and compressed."""
import io
import re
import struct
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import DataError
from .columns import from_records
from .contents import Contents
from .limits import check_complete, check_count

_MAX_VALUES = 4096  # per point; PCL's largest descriptor has 1980
_MAX_LZF_RATIO = 100

# A field's name, size in bytes, type letter and count.
Field = tuple[str, int, str, int]


def read_pcd(path: Path) -> Contents:
    """Read a PCD file, checking what pypcd4 takes on trust."""
    data = path.read_bytes()
    end = re.search(rb'^[ \t]*DATA[ \t]+(\w+)[ \t\r]*\n', data, re.M | re.I)
    if end is None:
        raise DataError('has no complete PCD header. Copy or export it again.')
    encoding, body = end[1].decode().lower(), data[end.end():]
    fields, points = _describe(data[:end.start()].decode('utf-8-sig',
                                                         'replace'))
    if not points or not body.strip():
        check_complete(0, points)
        raise DataError('holds no points. Export it again, or remove it.')

    # PCL may list padding fields that it leaves out of the data.
    unpadded = [field for field in fields if field[0] != '_']
    if encoding == 'ascii':
        width = len(body.lstrip().partition(b'\n')[0].split())
        if width == sum(count for *_, count in unpadded):
            fields = unpadded
        # Reading text as float32 would round survey coordinates.
        fields = [(name, size, kind, count) if name.startswith('rgb') else
                  (name, 8, 'F', count) for name, size, kind, count in fields]
        body = _single_spaced(body)
    elif encoding == 'binary':
        check_complete(len(body) // _row_bytes(fields), points)
    else:
        packed, unpacked = struct.unpack_from('<II', body)
        check_complete(len(body) - 8, packed, 'bytes')
        if unpacked == points * _row_bytes(unpadded):
            fields = unpadded
        if not points * _row_bytes(fields) == unpacked <= (_MAX_LZF_RATIO
                                                           * packed):
            raise DataError(f'has compressed data that cannot hold its '
                            f'{points:,} points. Copy or export it again.')

    records = _load(fields, points, encoding, body)
    check_complete(records.size, points)
    return Contents([from_records(records)])


def _describe(header: str) -> tuple[list[Field], int]:
    """Return the fields and the number of points."""
    lines = {key: values for key, *values in filter(
        None, map(str.split, header.lower().splitlines()))}
    names = lines.get('fields', [])
    sizes, kinds = lines.get('size', []), lines.get('type', [])
    counts = lines.get('count', ['1'] * len(names))
    if not 0 < len(names) == len(sizes) == len(kinds) == len(counts):
        raise DataError('has a header whose FIELDS, SIZE, TYPE and COUNT are '
                        'missing or differ in length. Export it again.')
    fields = [(name, int(size), kind.upper(), int(count)) for name, size, kind,
              count in zip(names, sizes, kinds, counts, strict=True)]
    check_count(sum(abs(count) for *_, count in fields), _MAX_VALUES,
                'values per point')
    points = (int(lines['points'][0]) if 'points' in lines
              else int(lines['width'][0]) * int(lines['height'][0]))
    check_count(points)
    return fields, points


def _row_bytes(fields: list[Field]) -> int:
    return sum(size * count for _, size, _, count in fields)


def _single_spaced(body: bytes) -> bytes:
    """Separate values as pypcd4 expects: by one space, with none around."""
    return b'\n'.join(b' '.join(line.split())
                      for line in io.BytesIO(body.replace(b',', b'.')))


def _load(fields: list[Field], points: int, encoding: str,
          body: bytes) -> np.ndarray:
    from pypcd4 import PointCloud

    names, sizes, kinds, counts = zip(*fields, strict=True)
    # pypcd4 cuts a header line at the first unusual character.
    unique = [re.sub(r'\W', '_', name) if name != '_' else f'padding{i}'
              for i, name in enumerate(names)]
    lines = dict(FIELDS=unique, SIZE=sizes, TYPE=kinds, COUNT=counts,
                 WIDTH=[points], POINTS=[points], DATA=[encoding])
    header = ''.join(f'{key} {" ".join(map(str, values))}\n'
                     for key, values in lines.items())
    stream: Any = io.BytesIO(header.encode() + body)
    return PointCloud.from_fileobj(stream).pc_data
