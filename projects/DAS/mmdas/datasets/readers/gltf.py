"""GLB and glTF scenes."""
import io
import json
import struct
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from ...errors import DataError
from ..cloud import Cloud
from .contents import Contents
from .limits import MAX_FACES, check_complete, check_count, check_precision
from .surface import check_indices, sample_surface

# Magic, version, file length, then the length and type of the JSON chunk.
_GLB_HEADER = struct.Struct('<4sIII4s')
_TRIANGLE_FAN = 6
# Without these trimesh gives zeros or misplaced parts, and no error.
_UNSUPPORTED = {
    'KHR_draco_mesh_compression': 'Draco compression',
    'EXT_meshopt_compression': 'meshopt compression',
    'KHR_meshopt_compression': 'meshopt compression',
    'EXT_mesh_gpu_instancing': 'GPU instancing',
}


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
    meshes = [pair for pair in placed if isinstance(pair[0], trimesh.Trimesh)]
    parts = meshes or [
        pair for pair in placed if isinstance(pair[0], trimesh.PointCloud)
    ]
    if not parts:
        raise DataError('has no mesh or points in its scene. Export it again '
                        'with the object selected.')
    check_count(sum(len(part.vertices) for part, _ in parts))
    check_count(sum(len(mesh.faces) for mesh, _ in meshes), MAX_FACES, 'faces')

    vertices = np.concatenate([
        part.vertices @ matrix[:3, :3].T + matrix[:3, 3]
        for part, matrix in parts
    ])
    check_precision(np.concatenate([part.vertices for part, _ in parts],
                                   dtype=np.float32))
    inputs = () if binary else tuple(
        path.parent / unquote(buffer['uri'])
        for buffer in json.loads(data).get('buffers', [])
        if not buffer['uri'].startswith('data:'))
    if not meshes:
        return Contents([Cloud(np.array(vertices))], inputs=inputs)
    faces, start = [], 0
    for mesh, _ in meshes:
        check_indices(mesh.faces, len(mesh.vertices))
        faces.append(mesh.faces + start)
        start += len(mesh.vertices)
    return replace(sample_surface(vertices, np.concatenate(faces)),
                   inputs=inputs)


def _tidy_glb(data: bytes) -> bytes:
    magic, version, length, size, kind = _GLB_HEADER.unpack_from(data)
    check_complete(len(data), length, 'bytes')
    end = _GLB_HEADER.size + size
    chunk = _tidy_json(data[_GLB_HEADER.size:end])
    return _GLB_HEADER.pack(magic, version, length - size + len(chunk),
                            len(chunk), kind) + chunk + data[end:]


def _tidy_json(data: bytes) -> bytes:
    """Refuse what trimesh would misread, and remove what would mislead it."""
    tree = json.loads(data)
    features = [_UNSUPPORTED[name] for name in tree.get('extensionsUsed', [])
                + tree.get('extensionsRequired', []) if name in _UNSUPPORTED]
    accessors, nodes = tree.get('accessors', []), tree.get('nodes', [])
    for accessor in accessors:
        check_count(accessor['count'], 3 * MAX_FACES, 'values')
    for mesh in tree.get('meshes', []):
        for primitive in mesh['primitives']:
            positions = accessors[primitive['attributes']['POSITION']]
            if 'sparse' in positions or 'bufferView' not in positions:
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
    for node in nodes:
        node.pop('camera', None)  # trimesh drops all that hangs from one
    return json.dumps(tree).encode()
