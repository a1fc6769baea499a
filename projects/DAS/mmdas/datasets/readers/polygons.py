"""Cutting polygons into triangles."""
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from .surface import check_indices


def triangulate(vertices: np.ndarray,
                polygons: Iterable[Sequence]) -> np.ndarray:
    """Return (F, 3) triangles that cover polygons of any size and shape.

    trimesh fans every polygon out from its first corner, which fills the
    notch of a concave one, such as the end of an L-shaped bracket.
    """
    by_size = defaultdict(list)
    for polygon in polygons:
        if len(polygon) >= 3:
            by_size[len(polygon)].append(polygon)

    triangles = [np.empty((0, 3), np.int64)]
    for size, group in by_size.items():
        faces = np.array(group, dtype=np.int64)
        check_indices(faces, len(vertices))
        spokes = vertices[faces].astype(np.float64) - vertices[faces[:, :1]]
        fan_normals = np.cross(spokes[:, 1:-1], spokes[:, 2:])
        normals = fan_normals.sum(1)
        folded = (np.einsum('ftd,fd->ft', fan_normals, normals) < 0).any(1)
        fan = [(0, i, i + 1) for i in range(1, size - 1)]
        triangles.append(faces[~folded][:, fan].reshape(-1, 3))
        triangles += [faces[i][_clip_ears(spokes[i], normals[i])]
                      for i in np.flatnonzero(folded)]
    return np.concatenate(triangles)


def _clip_ears(corners: np.ndarray, normal: np.ndarray) -> np.ndarray:
    from mapbox_earcut import triangulate_float64

    outline = np.delete(corners, np.abs(normal).argmax(), axis=1)
    return triangulate_float64(
        np.ascontiguousarray(outline),
        np.array([len(outline)], np.uint32)).reshape(-1, 3)
