"""Sampling a mesh's surface by area."""
import numpy as np

from ...errors import DataError
from ..cloud import Cloud
from .columns import as_coordinates
from .contents import Contents
from .limits import MAX_FACES, check_count, check_precision

MESH_POINTS = 16384

# Askew to the axes, so that the corners of CAD shapes do not tie along it.
_SWEEP = np.sqrt([2.0, 3.0, 5.0])


def sample_surface(vertices: np.ndarray, faces: np.ndarray) -> Contents:
    """Draw `MESH_POINTS` points evenly from a triangle mesh.

    The points depend on the shape alone, not on its units, its offset or
    the order in which a format lists faces and corners.

    Args:
        vertices (np.ndarray): Shape (V, 3).
        faces (np.ndarray): Indices into V, shape (F, 3). With no faces the
            vertices are the cloud.
    """
    vertices = as_coordinates(vertices)
    if not len(faces):
        return Contents([Cloud(vertices)])
    check_count(len(faces), MAX_FACES, 'faces')
    check_indices(faces, len(vertices))
    check_precision(vertices)

    corners = vertices.astype(np.float64)[faces.reshape(len(faces), 3)]
    if not np.isfinite(corners).all():
        raise DataError('has faces with NaN or infinite corners. Repair the '
                        'mesh or export it again.')
    edges = corners[:, 1:] - corners[:, :1]
    normals = np.cross(edges[:, 0], edges[:, 1])
    areas = np.linalg.norm(normals, axis=1)
    if not 0 < areas.sum() < np.inf:
        raise DataError('is a mesh whose faces have no measurable area. '
                        'Export it again as a surface or as points.')

    # RandomState's stream is the same in every NumPy release.
    rng = np.random.RandomState(0)
    depths = (corners - corners[0, 0]) @ _SWEEP
    order = np.argsort(depths.sum(1), kind='stable')
    shares = np.cumsum(areas[order]) / areas.sum()
    draws = (rng.permutation(MESH_POINTS) + 0.5) / MESH_POINTS
    chosen = order[np.searchsorted(shares, draws)]
    triangles = corners[chosen[:, None], np.argsort(depths[chosen], axis=1)]
    weights = rng.dirichlet(np.ones(3), MESH_POINTS)
    normals = (normals[chosen] / areas[chosen, None]).astype(np.float32)
    cloud = Cloud(np.einsum('nc,ncd->nd', weights, triangles),
                  dict(normals=normals))
    return Contents([cloud], mesh=True)


def check_indices(faces: np.ndarray, num_vertices: int) -> None:
    """Refuse faces that name a vertex which does not exist."""
    if faces.min() < 0 or faces.max() >= num_vertices:
        raise DataError(
            f'has a face that refers to none of its {num_vertices:,} '
            'vertices, so it is damaged or cut short. Export it again.')
