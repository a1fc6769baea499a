"""PLY files: meshes if they have faces, and clouds if not."""
import io
import re
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import DataError
from .columns import from_records
from .contents import Contents
from .limits import MAX_FACES, check_complete, check_count
from .polygons import triangulate
from .surface import sample_surface

_ELEMENT = re.compile(rb'^(element\s+(\S+)\s+)(\d+)', re.M)
_CORNER_LISTS = ('vertex_indices', 'vertex_index')


def read_ply(path: Path) -> Contents:
    """Read a text or binary PLY file."""
    from plyfile import PlyData

    data = path.read_bytes()
    end = re.search(rb'^end_header[ \t]*(\r?\n|\Z)', data, re.M)
    if end is None:
        raise DataError('has no complete PLY header. Copy or export it again.')
    header, body = _tidy(data[:end.end()]), data[end.end():]
    counts = {name.decode(): int(count)
              for _, name, count in _ELEMENT.findall(header)}
    # With its counts at zero, plyfile checks the header and allocates nothing.
    layout = PlyData.read(io.BytesIO(_ELEMENT.sub(rb'\g<1>0', header)))
    _check_counts(layout, counts, body)

    vertex = layout['vertex']
    record = vertex.dtype(layout.byte_order)
    if (not counts.get('face') and layout.elements[0] is vertex
            and not record.hasobject):
        # plyfile's loop over text rows is twenty times slower than this.
        records = _leading_rows(body, record, counts['vertex'], layout.text)
        check_complete(len(records), counts['vertex'])
        return Contents([from_records(records)])

    ply = _read_all(path, header, body,
                    in_place=not layout.text and data.startswith(header))
    cloud = from_records(ply['vertex'].data)
    if not counts.get('face'):
        return Contents([cloud])
    vertices = cloud.xyz
    name = next((name for name in _CORNER_LISTS if name in ply['face']), None)
    if name is None:
        raise DataError('has faces without vertex_indices. Export it again.')
    faces = ply['face'][name]
    if faces.dtype.hasobject:
        faces = triangulate(vertices, faces)
    return sample_surface(vertices, faces)


def _tidy(header: bytes) -> bytes:
    """Make a header ASCII, and widen text coordinates to keep their digits."""
    header = re.sub(rb'[\x80-\xff]', b'_',
                    header.removeprefix(b'\xef\xbb\xbf'))
    if re.search(rb'^format\s+ascii', header, re.M):
        header = re.sub(rb'(?m)^property\s+float(32)?\s', b'property double ',
                        re.sub(rb'[ \t\r]+\n', b'\n', header))
    return header


def _check_counts(layout: Any, counts: dict[str, int], body: bytes) -> None:
    if not counts.get('vertex'):
        raise DataError('holds no vertices. Export it again, or remove it.')
    if counts.get('tristrips'):
        raise DataError('stores its faces as triangle strips. Open it in '
                        'MeshLab and save it again.')
    check_count(counts['vertex'])
    check_count(counts.get('face', 0), MAX_FACES, 'faces')
    if layout.text:
        rows = body.count(b'\n') + 1 if body.strip() else 0
        check_complete(rows, sum(counts.values()), 'rows')
    else:
        check_complete(len(body), sum(counts.values()), 'or more bytes')


def _leading_rows(body: bytes, record: np.dtype, count: int,
                  text: bool) -> np.ndarray:
    if text:
        rows = filter(bytes.strip, io.BytesIO(body.replace(b',', b'.')))
        return np.loadtxt(islice(rows, count), record, comments=None, ndmin=1)
    return np.frombuffer(body, record,
                         min(count, len(body) // record.itemsize))


def _read_all(path: Path, header: bytes, body: bytes, in_place: bool) -> Any:
    """Read every element; mapping the file is far quicker where it works."""
    from plyfile import PlyData, PlyElementParseError

    if not in_place:
        return PlyData.read(io.BytesIO(header + body))
    triangles = {'face': dict.fromkeys(_CORNER_LISTS, 3)}
    try:
        return PlyData.read(str(path), known_list_len=triangles)
    except PlyElementParseError:  # not all triangles
        return PlyData.read(str(path))
