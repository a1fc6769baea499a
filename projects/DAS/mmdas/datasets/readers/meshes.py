"""OBJ, OFF and STL files.

trimesh reads all of an STL file but only the vertices of OBJ and OFF, since
it turns their faces into triangles before concave ones can be told apart.
"""
import codecs
import io
import re
from pathlib import Path

import numpy as np

from ...errors import DataError
from .contents import Contents
from .decoding import decode
from .limits import MAX_FACES, check_complete, check_count
from .polygons import triangulate
from .surface import sample_surface

_STL_HEADER_BYTES, _STL_FACE_BYTES = 84, 50


def read_obj(path: Path) -> Contents:
    """Sample all the parts of an OBJ file."""
    from trimesh.exchange.obj import load_obj

    text = _plain_text(path).replace('\\\n', ' ')
    if re.search(r'^[ \t]*surf[ \t]', text, re.M):
        raise DataError('holds free-form (NURBS) surfaces. Export it again '
                        'as a polygon mesh.')
    # Texture and normal indices would make trimesh renumber the vertices.
    text = re.sub(r'/\S*', '', text)
    lines, polygons, count = [], [], 0
    for kind, values in re.findall(r'^[ \t]*([vf])[ \t](.*)', text, re.M):
        fields = values.split()
        if len(fields) < 3:
            raise DataError(f'has the incomplete line "{kind} {values}". '
                            'Copy or export it again.')
        if kind == 'v':
            count += 1
            lines.append('v ' + ' '.join(fields[:3]))
        else:
            # A negative index counts back from its own line; trimesh would
            # count from the end of the file, and so mix up the parts.
            polygons.append([i + count if i < 0 else i - 1
                             for i in map(int, fields)])
    if not count:
        raise DataError('holds no vertices. Export it again as a mesh.')
    vertices = load_obj(io.StringIO('\n'.join(lines)))['vertices']
    return sample_surface(vertices, triangulate(vertices, polygons))


def read_off(path: Path) -> Contents:
    """Sample an OFF file, even if its counts follow `OFF` without a break."""
    from trimesh.exchange.off import load_off

    text = _plain_text(path)
    header = re.match(r'\s*(?:ST)?C?N?OFF\s*(\d+)[ \t]+(\d+).*', text)
    if header is None:
        raise DataError('does not start with OFF and the numbers of vertices '
                        'and faces. Export it again as text OFF.')
    num_vertices, num_faces = map(int, header.groups())
    check_count(num_vertices)
    check_count(num_faces, MAX_FACES, 'faces')
    lines = re.findall(r'\S.*', text[header.end():])
    check_complete(len(lines), num_vertices + num_faces, 'vertices and faces')

    polygons = []
    for line in lines[num_vertices:num_vertices + num_faces]:
        size, *fields = line.split()
        check_complete(len(fields), int(size), 'corners for a face')
        polygons.append(fields[:int(size)])
    points = '\n'.join([f'OFF\n{num_vertices} 0 0', *lines[:num_vertices]])
    vertices = load_off(io.StringIO(points))['vertices']
    return sample_surface(vertices, triangulate(vertices, polygons))


def read_stl(path: Path) -> Contents:
    """Sample a binary or text STL file."""
    from trimesh.exchange.stl import load_stl_ascii, load_stl_binary

    data = path.read_bytes()
    # Binary files may begin with "solid" too, but only they have zero bytes.
    if b'\0' in data[80:200] and not data.startswith(codecs.BOM_UTF16_LE):
        count = int.from_bytes(data[80:84], 'little')
        check_count(count, MAX_FACES, 'faces')
        found = (len(data) - _STL_HEADER_BYTES) // _STL_FACE_BYTES
        check_complete(found, count, 'faces')
        if found > count:
            raise DataError(f'declares {count:,} faces but holds {found:,}. '
                            'Export it again.')
        faces = data[80:_STL_HEADER_BYTES + count * _STL_FACE_BYTES]
        loaded = load_stl_binary(io.BytesIO(bytes(80) + faces))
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
    return sample_surface(vertices, np.arange(len(vertices)).reshape(-1, 3))


def _plain_text(path: Path) -> str:
    """Return a file's text without comments and with decimal points."""
    return re.sub('#.*', '', decode(path.read_bytes())).replace(',', '.')
