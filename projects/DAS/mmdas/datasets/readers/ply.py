"""PLY files: meshes if they have faces, and clouds if not."""
import io
import re
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import DataError
from ...files import decode
from .columns import from_records, text_records
from .contents import Contents
from .formats import register_format
from .limits import (
    MAX_FACES,
    check_body,
    check_complete,
    check_count,
    check_length,
)
from .polygons import triangulate
from .surface import sample_surface

_ELEMENT = re.compile(r'^(element\s+(\S+)\s+)(\d+)', re.M)
_CORNER_LISTS = ('vertex_indices', 'vertex_index')
_TRIANGLES = {'face': dict.fromkeys(_CORNER_LISTS, 3)}


@register_format('.ply')
def read_ply(path: Path) -> Contents:
    """Read a text or binary PLY file."""
    ply = load_ply(path)
    cloud = from_records(ply['vertex'].data)
    if 'face' not in ply or not ply['face'].count:
        return Contents([cloud])
    name = next((name for name in _CORNER_LISTS if name in ply['face']), None)
    if name is None:
        raise DataError('has faces without vertex_indices. Export it again.')
    faces = ply['face'][name]
    return sample_surface(cloud, triangulate(cloud.xyz, faces)
                          if faces.dtype.hasobject else faces)


def load_ply(path: Path) -> Any:
    """Give plyfile's `PlyData`, having checked the counts that it trusts."""
    from plyfile import PlyData, PlyElementParseError

    data = path.read_bytes()
    end = re.search(rb'^end_header[ \t]*(\r?\n|\Z)', data, re.M)
    if end is None:
        raise DataError('has no complete PLY header. Copy or export it again.')
    header, body = _tidy(decode(data[:end.end()])), data[end.end():]
    counts = {name: int(count) for _, name, count in _ELEMENT.findall(header)}
    if not counts.get('vertex'):
        raise DataError('holds no vertices. Export it again, or remove it.')
    if counts.get('tristrips'):
        raise DataError('stores its faces as triangle strips. Open it in '
                        'MeshLab and save it again.')
    check_count(counts['vertex'])
    check_count(counts.get('face', 0), MAX_FACES, 'faces')
    # With its counts at zero, plyfile checks the header and allocates nothing.
    ply = PlyData.read(io.BytesIO(_ELEMENT.sub(r'\g<1>0', header).encode()))
    record = ply['vertex'].dtype(ply.byte_order)
    alone = sum(counts.values()) == counts['vertex'] and not record.hasobject

    if ply.text:
        rows = [row for row in decode(body).split('\n') if row.strip('\0\t ')]
        check_length(len(rows), sum(counts.values()), 'rows')
        if not alone:
            return PlyData.read(io.StringIO(header + '\n'.join(rows)))
        # plyfile's loop over rows is twenty times slower than this.
        ply['vertex'].data = text_records(rows, record)
    elif alone:
        check_body(body, counts['vertex'] * record.itemsize)
        ply['vertex'].data = np.frombuffer(body, record, counts['vertex'])
    else:
        check_complete(len(body), sum(counts.values()), 'or more bytes')
        # Only an open file can be mapped, which is far quicker for a mesh.
        untouched = data.startswith(header.encode())
        with (path.open('rb') if untouched else
              io.BytesIO(header.encode() + body)) as stream:
            try:
                ply = PlyData.read(stream, known_list_len=_TRIANGLES)
            except PlyElementParseError:  # not all triangles
                stream.seek(0)
                ply = PlyData.read(stream)
            check_body(body, stream.tell() - len(header))
    return ply


def _tidy(header: str) -> str:
    """Make a header ASCII, and widen text coordinates to keep their digits."""
    header = re.sub(r'[ \t]+\n', '\n',
                    header.encode('ascii', 'replace').decode())
    if re.search(r'^format\s+ascii', header, re.M):
        header = re.sub(r'(?m)^property\s+float(32)?\s', 'property double ',
                        header)
    return header
