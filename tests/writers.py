"""Writers of every format and flavour, keyed by the end of the file name.

Call them as `WRITERS[ending](folder / f'chair{ending}', points)`. Each keeps
the points in order, to float32 precision or better. The `.bin` flavours are
read with `bin_columns=BIN_COLUMNS`.
"""
import base64
import json
import struct
from functools import partial

import h5py
import numpy as np

BIN_COLUMNS = 4


def rows(table, separator=' ', prefix=''):
    return ''.join(prefix + separator.join(map(repr, row)) + '\n'
                   for row in np.asarray(table).tolist())


def write_text(path, points, separator=' ', header='', decimal='.',
               encoding='utf-8', newline='\n'):
    text = header + rows(points, separator).replace('.', decimal)
    path.write_text(text, encoding, newline=newline)


def with_intensity(points):
    return np.c_[points, np.linspace(0, 1, len(points))]


def with_ids(points):
    return np.c_[np.arange(len(points)), points]


def write_pts(path, points):
    write_text(path, with_intensity(points), header=f'{len(points)}\n')


def write_bin(path, points, counted=False):
    values = with_intensity(points).ravel()
    np.r_[[len(points)] * counted, values].astype('<f4').tofile(path)


def write_npy(path, array):
    with path.open('wb') as stream:
        np.save(stream, array)


def write_npz(path, **arrays):
    with path.open('wb') as stream:
        np.savez_compressed(stream, **arrays)


def write_h5(path, classes=None, **arrays):
    with h5py.File(path, 'w') as file:
        file.update(arrays)
        if classes is not None:
            file.attrs['classes'] = classes


def write_ply(path, vertices, faces=(), encoding='binary_little_endian',
              comment='made for a test'):
    header = (f'ply\nformat {encoding} 1.0\ncomment {comment}\n'
              f'element vertex {len(vertices)}\n'
              + ''.join(f'property double {axis}\n' for axis in 'xyz')
              + f'element face {len(faces)}\n'
              'property list uchar int vertex_indices\nend_header\n')
    if encoding == 'ascii':
        body = (rows(vertices) + counted_faces(faces)).encode()
    else:
        order = '<' if 'little' in encoding else '>'
        body = np.asarray(vertices, f'{order}f8').tobytes() + b''.join(
            struct.pack(f'{order}B{len(face)}i', len(face), *face)
            for face in faces)
    path.write_bytes(header.encode() + body)


def write_pcd(path, points, encoding):
    from pypcd4 import Encoding, PointCloud

    if encoding == 'ascii':  # pypcd4 writes only ten decimals
        path.write_text(pcd_header(len(points), 'ascii') + rows(points))
    else:
        cloud = PointCloud.from_points(np.asarray(points), ('x', 'y', 'z'),
                                       [np.float64] * 3)
        cloud.save(path, Encoding(encoding))


def pcd_header(count, data, fields='x y z', size='4 4 4', kind='F F F',
               counts='1 1 1'):
    return (f'# .PCD v0.7\nVERSION 0.7\nFIELDS {fields}\nSIZE {size}\n'
            f'TYPE {kind}\nCOUNT {counts}\nWIDTH {count}\nHEIGHT 1\n'
            f'VIEWPOINT 0 0 0 1 0 0 0\nPOINTS {count}\nDATA {data}\n')


def write_las(path, points, compress=False, version='1.2', vlrs=()):
    import laspy

    points = np.asarray(points, np.float64)
    header = laspy.LasHeader(version=version,
                             point_format=6 if version == '1.4' else 0)
    header.offsets = points.min(0)
    header.scales = np.full(3, np.ptp(points, axis=0).max() / 1e9)
    header.vlrs.extend(vlrs)
    las = laspy.LasData(header)
    las.x, las.y, las.z = points.T
    with path.open('wb') as stream:
        las.write(stream, do_compress=compress,
                  laz_backend=laspy.LazBackend.Lazrs)


def counted_faces(faces):
    return ''.join(rows([[len(face), *face]]) for face in faces)


def write_obj(path, vertices, faces):
    path.write_text(rows(vertices, prefix='v ') + ''.join(
        rows([np.add(face, 1)], prefix='f ') for face in faces))


def write_obj_in_parts(path, vertices, faces):
    """Write each face as a part with its own vertices and negative indices."""
    path.write_text(''.join(
        f'o part{i}\nusemtl paint{i % 2}\n'
        + rows(np.asarray(vertices)[face], prefix='v ') + 'vn 0 0 1\nf '
        + ' '.join(f'{j}//-1' for j in range(-len(face), 0)) + '\n'
        for i, face in enumerate(faces)))


def write_off(path, vertices, faces, start='OFF\n'):
    path.write_text(f'{start}{len(vertices)} {len(faces)} 0\n'
                    + rows(vertices) + counted_faces(faces))


def write_stl(path, vertices, faces, title=b'made for a test'):
    path.write_bytes(
        struct.pack('<80sI', title, len(faces)) + b''.join(
            struct.pack('<12x9f2x', *corners.ravel())
            for corners in np.asarray(vertices)[faces]))


def write_text_stl(path, vertices, faces):
    facets = ['facet normal 0 0 0\nouter loop\n'
              + rows(corners, prefix='vertex ') + 'endloop\nendfacet\n'
              for corners in np.asarray(vertices)[faces]]
    path.write_text(''.join(f'solid part\n{"".join(part)}endsolid part\n'
                            for part in (facets[:1], facets[1:])))


def write_gltf(path, vertices, faces, **overrides):
    """Write a GLB or glTF scene; `overrides` replace top-level entries."""
    positions = np.asarray(vertices, '<f4').tobytes()
    data = positions + np.asarray(faces, '<u4').tobytes()
    tree = dict(
        asset=dict(version='2.0'),
        scenes=[dict(nodes=[0])],
        nodes=[dict(mesh=0)],
        meshes=[dict(primitives=[dict(attributes=dict(POSITION=0),
                                      indices=1)])],
        accessors=[dict(bufferView=0, componentType=5126, type='VEC3',
                        count=len(vertices)),
                   dict(bufferView=1, componentType=5125, type='SCALAR',
                        count=3 * len(faces))],
        bufferViews=[dict(buffer=0, byteLength=len(positions)),
                     dict(buffer=0, byteOffset=len(positions),
                          byteLength=len(data) - len(positions))],
        buffers=[dict(byteLength=len(data))]) | overrides
    if path.suffix.lower() == '.gltf':
        tree['buffers'][0].setdefault(
            'uri', 'data:application/octet-stream;base64,'
            + base64.b64encode(data).decode())
        path.write_text(json.dumps(tree))
        return data
    text = json.dumps(tree).encode()
    text += b' ' * (-len(text) % 4)
    path.write_bytes(
        struct.pack('<4sIII4s', b'glTF', 2, 28 + len(text) + len(data),
                    len(text), b'JSON') + text
        + struct.pack('<I4s', len(data), b'BIN') + data)


def write_placed_glb(path, vertices, faces):
    """Write the mesh small and about the origin, and place it by nodes."""
    centre = np.mean(vertices, axis=0, dtype=np.float64)
    nodes = [dict(translation=centre.tolist(), children=[1]),
             dict(scale=[4, 4, 4], mesh=0)]
    write_gltf(path, (vertices - centre) / 4, faces, nodes=nodes)


WRITERS = {
    '.xyz': write_text,
    '_upper.XYZ': partial(write_text, newline='\r\n'),
    '_ids.txt': lambda path, points: write_text(path, with_ids(points), '\t'),
    '_utf16.txt': partial(write_text, separator='\t', header='X\tY\tZ\n',
                          encoding='utf-16'),
    '.pts': write_pts,
    '.csv': partial(write_text, separator=',', header='x,y,z\n'),
    '_german.csv': partial(write_text, separator=';', decimal=',',
                           header='X [µm];Y [µm];Z [µm]\n', encoding='cp1252'),
    '.bin': write_bin,
    '_counted.bin': partial(write_bin, counted=True),
    '.npy': write_npy,
    '_organised.npy': lambda path, points: write_npy(path, points[None]),
    '.npz': lambda path, points: write_npz(path, points=points),
    '.h5': lambda path, points: write_h5(path, points=points),
    '.ply': write_ply,
    '_big_endian.ply': partial(write_ply, encoding='binary_big_endian'),
    '_text.ply': partial(write_ply, encoding='ascii', comment='Größe 椅子'),
    '.pcd': partial(write_pcd, encoding='binary'),
    '_text.pcd': partial(write_pcd, encoding='ascii'),
    '_compressed.pcd': partial(write_pcd, encoding='binary_compressed'),
    '.las': write_las,
    '.laz': partial(write_las, compress=True),
    '_v14.laz': partial(write_las, compress=True, version='1.4'),
}

MESH_WRITERS = {
    '.obj': write_obj,
    '_parts.obj': write_obj_in_parts,
    '.off': write_off,
    '_modelnet.off': partial(write_off, start='OFF'),
    '.stl': write_stl,
    '_solid.STL': partial(write_stl, title=b'solid chair'),
    '_text.stl': write_text_stl,
    '.ply': write_ply,
    '_comment.ply': partial(write_ply, comment='Größe 椅子'),
    '_text.ply': partial(write_ply, encoding='ascii'),
    '.glb': write_gltf,
    '_placed.glb': write_placed_glb,
    '.gltf': write_gltf,
}
