"""OBJ, OFF, STL and Draco files.

NumPy reads the rows of OBJ and OFF. trimesh would fan their faces into
triangles, which fills concave ones, and it counts OBJ's negative indices
from the end of the file, which mixes up the parts.
"""
import io
from pathlib import Path

import numpy as np

from ...errors import DataError
from ...files import decode
from ..cloud import Cloud
from .columns import from_table
from .contents import Contents
from .fields import named_fields
from .formats import register_format, require
from .limits import (
    MAX_FACES,
    check_body,
    check_complete,
    check_count,
    check_length,
)
from .polygons import triangulate
from .surface import sample_surface

_STL_HEADER_BYTES, _STL_FACE_BYTES = 84, 50


def _lines(path: Path) -> list[str]:
    """Give the lines that say something, with decimal points."""
    text = decode(path.read_bytes()).replace(',', '.').replace('\\\n', ' ')
    lines = (line.partition('#')[0].strip() for line in text.split('\n'))
    return list(filter(None, lines))


def _sample(vertices: list[str], polygons: list) -> Contents:
    if not vertices:
        raise DataError('holds no vertices. Export it again as a mesh.')
    # A mesh needs no colours, which some of its vertices may lack.
    table = (np.loadtxt(vertices, usecols=range(3), ndmin=2) if polygons else
             np.loadtxt(vertices, ndmin=2))
    check_complete(table.shape[1], 3, 'coordinates for a vertex')
    cloud = from_table(table, slice(0, 3))
    return sample_surface(cloud, triangulate(cloud.xyz, polygons))


@register_format('.obj')
def read_obj(path: Path) -> Contents:
    """Sample all the parts of an OBJ file."""
    vertices, polygons = [], []
    for kind, *values in map(str.split, _lines(path)):
        if kind == 'surf':
            raise DataError('holds free-form (NURBS) surfaces. Export it '
                            'again as a polygon mesh.')
        if kind in ('v', 'f'):
            check_complete(len(values), 3, f'values on a line "{kind} …"')
        if kind == 'v':
            vertices.append(' '.join(values))
        elif kind == 'f':
            corners = [int(value.partition('/')[0]) for value in values]
            polygons.append([i + len(vertices) if i < 0 else i - 1
                             for i in corners])
    return _sample(vertices, polygons)


@register_format('.off')
def read_off(path: Path) -> Contents:
    """Sample an OFF file, even if its counts follow `OFF` without a break."""
    first, *lines = _lines(path)
    prefix, mark, counts = first.partition('OFF')
    if not mark or prefix.strip('STCN'):
        raise DataError('does not start with OFF and the numbers of vertices '
                        'and faces. Export it again as text OFF.')
    num_vertices, num_faces = map(int, (counts or lines.pop(0)).split()[:2])
    check_length(len(lines), num_vertices + num_faces, 'vertices and faces')
    polygons = []
    for size, *corners in map(str.split, lines[num_vertices:]):
        check_complete(len(corners), int(size), 'corners for a face')
        polygons.append(corners[:int(size)])
    return _sample(lines[:num_vertices], polygons)


@register_format('.stl')
def read_stl(path: Path) -> Contents:
    """Sample a binary or text STL file."""
    from trimesh.exchange.stl import load_stl_ascii, load_stl_binary

    data = path.read_bytes()
    # Binary files may begin with "solid" too, but only they count their
    # faces with a zero byte where text has none.
    if b'\0' in decode(data[:200])[80:].encode():
        count = int.from_bytes(data[80:_STL_HEADER_BYTES], 'little')
        check_count(count, MAX_FACES, 'faces')
        end = _STL_HEADER_BYTES + count * _STL_FACE_BYTES
        check_body(data, end)
        loaded = load_stl_binary(io.BytesIO(bytes(80) + data[80:end]))
    else:
        text = decode(data).replace(',', '.').lower()
        if 'endsolid' not in text.rstrip('\0\x1a\t\n ').rpartition('\n')[2]:
            raise DataError('is cut short, or not an STL file: it does not '
                            'end with "endsolid". Copy or export it again.')
        loaded = load_stl_ascii(io.StringIO(text))
        count = text.count('endfacet')

    parts = loaded['geometry'].values() if 'geometry' in loaded else [loaded]
    vertices = np.concatenate([part['vertices'] for part in parts]
                              or [np.empty((0, 3))])
    check_complete(len(vertices) // 3, count, 'faces')
    return sample_surface(from_table(vertices),
                          np.arange(len(vertices)).reshape(-1, 3))


@register_format('.drc')
def read_draco(path: Path) -> Contents:
    """Read a Draco mesh or cloud."""
    require('DracoPy', 'draco')
    import DracoPy

    decoded = DracoPy.decode(path.read_bytes())
    fields = {} if decoded.colors is None else dict(colour=decoded.colors)
    return sample_surface(
        Cloud(np.array(decoded.points), named_fields(fields)),
        np.array(getattr(decoded, 'faces', [])))
