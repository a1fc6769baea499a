"""GLB and glTF scenes."""
import io
import json
import struct
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from ...errors import DataError
from ...files import decode
from ..cloud import Cloud
from .contents import Contents
from .formats import register_format, require
from .limits import MAX_FACES, check_body, check_count
from .misreads import check_precision
from .surface import FEW_POINTS, check_indices, mixed, sample_surface

# Magic, version, file length, then the length and type of the JSON chunk.
_GLB_HEADER = struct.Struct('<4sIII4s')
_TRIANGLE_FAN = 6
_DRACO = 'KHR_draco_mesh_compression'
# Without these trimesh gives zeros or misplaced parts, and no error.
_UNSUPPORTED = {
    'EXT_meshopt_compression': 'meshopt compression',
    'KHR_meshopt_compression': 'meshopt compression',
    'EXT_mesh_gpu_instancing': 'GPU instancing',
}


def _buffers(path: Path) -> list[Path]:
    with path.open('rb') as stream:
        binary = stream.peek().startswith(b'glTF')
        size = _GLB_HEADER.unpack(stream.read(_GLB_HEADER.size))[3] if (
            binary) else -1
        tree = json.loads(decode(stream.read(min(size, path.stat().st_size))))
    uris = (buffer.get('uri', 'data:') for buffer in tree.get('buffers', []))
    return [path.parent / unquote(uri) for uri in uris
            if not uri.startswith('data:')]


@register_format('.glb', '.gltf', companions=_buffers)
def read_gltf(path: Path) -> Contents:
    """Sample a scene, with each part where its node transforms put it."""
    import trimesh

    data = path.read_bytes()
    binary = data.startswith(b'glTF')
    scene = trimesh.load_scene(
        io.BytesIO(_tidy_glb(data) if binary else _tidy_json(data)),
        file_type='glb' if binary else 'gltf', process=False,
        resolver=trimesh.resolvers.FilePathResolver(str(path)),
        skip_materials=True)
    placed = [(scene.geometry[name], matrix) for matrix, name in map(
        scene.graph.get, scene.graph.nodes_geometry)]
    meshes, clouds = ([pair for pair in placed if isinstance(pair[0], kind)]
                      for kind in (trimesh.Trimesh, trimesh.PointCloud))
    if not meshes and not clouds:
        raise DataError('has no mesh or points in its scene. Export it again '
                        'with the object selected.')
    num_points, num_vertices = (sum(len(part.vertices) for part, _ in parts)
                                for parts in (clouds, meshes))
    check_count(num_points + num_vertices)
    if num_points >= 4 * num_vertices:  # the meshes mark cameras or axes
        colours = [part.colors[..., :3] for part, _ in clouds]
        cloud = Cloud(_vertices(clouds))
        if all(map(len, colours)):
            cloud.fields['colour'] = np.concatenate(colours)
        return Contents([cloud])
    if num_points >= FEW_POINTS:
        raise mixed(num_points, num_vertices)
    check_count(sum(len(mesh.faces) for mesh, _ in meshes), MAX_FACES, 'faces')
    faces, start = [], 0
    for mesh, _ in meshes:
        check_indices(mesh.faces, len(mesh.vertices))
        faces.append(mesh.faces + start)
        start += len(mesh.vertices)
    return sample_surface(Cloud(_vertices(meshes)), np.concatenate(faces))


def _vertices(parts: list[tuple[Any, np.ndarray]]) -> np.ndarray:
    if not all(part.vertices.any() for part, _ in parts):
        raise DataError('has a part that cannot be decoded. Export it again.')
    check_precision(np.concatenate([part.vertices for part, _ in parts],
                                   dtype=np.float32))
    return np.array(np.concatenate([
        part.vertices @ matrix[:3, :3].T + matrix[:3, 3]
        for part, matrix in parts]))


def _tidy_glb(data: bytes) -> bytes:
    magic, version, length, size, kind = _GLB_HEADER.unpack_from(data)
    check_body(data, length)
    end = _GLB_HEADER.size + size
    chunk = _tidy_json(data[_GLB_HEADER.size:end])
    return _GLB_HEADER.pack(magic, version, length - size + len(chunk),
                            len(chunk), kind) + chunk + data[end:length]


def _tidy_json(data: bytes) -> bytes:
    """Refuse what trimesh would misread, and remove what would mislead it."""
    tree = json.loads(decode(data))
    features = [_UNSUPPORTED[name] for name in tree.get('extensionsUsed', [])
                + tree.get('extensionsRequired', []) if name in _UNSUPPORTED]
    accessors, nodes = tree.get('accessors', []), tree.get('nodes', [])
    for accessor in accessors:
        check_count(accessor['count'], 3 * MAX_FACES, 'values')
    for mesh in tree.get('meshes', []):
        for primitive in mesh['primitives']:
            positions = accessors[primitive['attributes']['POSITION']]
            if _DRACO in primitive.get('extensions', {}):
                require('DracoPy', 'draco')
            elif 'sparse' in positions or 'bufferView' not in positions:
                features.append('compressed or sparse positions')
            if positions.get('normalized'):
                features.append('quantised positions')
            if primitive.get('mode') == _TRIANGLE_FAN:
                features.append('triangle fans')
    if features:
        raise DataError(
            f'uses {features[0]}, which MMDAS does not read. Import it into '
            'Blender and export it as GLB without compression.')

    children = [child for node in nodes for child in node.get('children', [])]
    roots = {root for scene in tree.get('scenes', [])
             for root in scene.get('nodes', [])}
    if len(roots | set(children)) < len(roots) + len(children):
        raise DataError('has a node with two parents, or a loop of nodes. '
                        'Export it again.')
    for buffer in tree.get('buffers', []):
        if 'uri' in buffer:
            buffer['uri'] = unquote(buffer['uri'])
    for node in nodes:
        node.pop('camera', None)  # trimesh drops all that hangs from one
    return json.dumps(tree).encode()
