"""PCD files: text, binary and compressed."""
import io
import re
import struct
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import DataError
from ...files import decode
from .columns import from_records, text_records
from .contents import Contents
from .formats import register_format
from .limits import check_body, check_count, check_length

_MAX_VALUES = 4096  # per point; PCL's largest descriptor has 1980
_MAX_LZF_RATIO = 100


@register_format('.pcd')
def read_pcd(path: Path) -> Contents:
    """Read a PCD file; its viewpoint is not applied."""
    return Contents([from_records(load_pcd(path).pc_data)])


def load_pcd(path: Path) -> Any:
    """Give pypcd4's `PointCloud`, having checked the sizes that it trusts."""
    from pypcd4 import PointCloud

    data = path.read_bytes()
    end = re.search(rb'^[ \t]*DATA[ \t]+\w+[ \t\r]*\n', data, re.M | re.I)
    if end is None:
        raise DataError('has no complete PCD header. Copy or export it again.')
    header, body = decode(data[:end.end()]), data[end.end():]
    # PCL may list padding, which it stores only in plain binary files.
    meta, unpadded = _metadata(header), _metadata(header, padding=False)
    if meta.data == 'ascii':
        rows = [row for row in decode(body).split('\n') if row.strip('\0\t ')]
        check_length(len(rows), meta.points)
        meta = meta if len(rows[0].split()) == sum(meta.count) else unpadded
        # Reading text as float32 would round survey coordinates.
        wide = [(name, 'f8' if name in 'xyz' else kind)
                for name, kind in meta.build_dtype().descr]
        return PointCloud(meta, text_records(rows, np.dtype(wide)))
    if meta.data == 'binary':
        check_body(body, _num_bytes(meta))
        return PointCloud(
            meta, np.frombuffer(body, meta.build_dtype(), meta.points))
    packed, unpacked = struct.unpack_from('<II', body)
    check_body(body, packed + 8)
    meta = meta if unpacked == _num_bytes(meta) else unpadded
    if not _num_bytes(meta) == unpacked <= _MAX_LZF_RATIO * packed:
        raise DataError(f'has compressed data that cannot hold its '
                        f'{meta.points:,} points. Copy or export it again.')
    stream: Any = io.BytesIO(meta.compose_header().encode() + body)
    return PointCloud.from_fileobj(stream)


def _num_bytes(meta: Any) -> int:
    return meta.points * meta.build_dtype().itemsize


def _metadata(header: str, padding: bool = True) -> Any:
    """Validate a header, also in the looser forms that pypcd4 refuses."""
    from pypcd4 import MetaData

    lines: dict = {key: values for key, *values in filter(
        None, map(str.split, header.lower().splitlines()))}
    width, height = (int(*lines.get(key, [1])) for key in ('width', 'height'))
    points = int(*lines.get('points', [width * height]))
    check_count(points)
    if not points:
        raise DataError('holds no points. Export it again, or remove it.')
    names, sizes, kinds, counts = zip(*(
        (re.sub(r'\W', '_', name) if name != '_' else f'padding{i}', size,
         kind.upper(), count)
        for i, (name, size, kind, count) in enumerate(zip(
            lines['fields'], lines['size'], lines['type'],
            lines.get('count', [1] * len(lines['size'])), strict=True))
        if padding or name != '_'), strict=True)
    check_count(sum(map(int, counts)), _MAX_VALUES, 'values per point')
    options: dict = dict(
        fields=names, size=sizes, type=kinds, count=counts, points=points,
        width=width, height=height, data=lines['data'][0],
        viewpoint=lines.get('viewpoint', (0, 0, 0, 1, 0, 0, 0)))
    return MetaData(**options)
