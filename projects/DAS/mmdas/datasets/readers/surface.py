"""Sampling a mesh's surface by area."""
import numpy as np

from ...errors import DataError
from ..cloud import Cloud
from .contents import Contents
from .limits import MAX_FACES, check_count
from .misreads import check_precision

MESH_POINTS = 16384
FEW_POINTS = 32  # Fewer loose points than this are a mesh's leftovers.

# Askew to the axes, so that the corners of CAD shapes do not tie along it.
_SWEEP = np.sqrt([2.0, 3.0, 5.0])


def sample_surface(points: Cloud, faces: np.ndarray) -> Contents:
    """Draw `MESH_POINTS` points evenly from a triangle mesh.

    The points depend on the shape alone, not on its units, its offset or
    the order in which a format lists faces and corners.

    Args:
        points (Cloud): The V vertices.
        faces (np.ndarray): Indices into V, shape (F, 3). With no faces, or
            a few beside many loose vertices, those are the cloud.
    """
    vertices = points.xyz
    if not len(faces):
        return Contents([points])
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
    loose = np.ones(len(vertices), bool)
    loose[faces] = False
    if _is_scan(vertices[loose], (~loose).sum(), cloud.xyz):
        vertices[~loose] = np.nan
        return Contents([points])
    return Contents([cloud], mesh=True)


def _is_scan(loose: np.ndarray, num_used: int, surface: np.ndarray) -> bool:
    """Tell whether the vertices outside any face are what a file is about.

    Exporters leave some behind, but on the surface or in small numbers.
    """
    from scipy.spatial import KDTree

    fewest = max(FEW_POINTS, num_used / 4)
    loose = loose[np.isfinite(loose).all(1)]
    if len(loose) < FEW_POINTS:
        return False
    sample = loose[::len(loose) // 2000 + 1]
    reach = min(np.ptp(x, axis=0).max() for x in (surface, sample)) / 30
    away = KDTree(surface).query(sample)[0] > reach
    if len(loose) >= 4 * num_used and away.mean() > 0.1:
        return True
    # A fine mesh has many vertices, however little of the scene it is.
    cell = np.ptp(np.r_[surface, sample], axis=0).max() / 20
    filled, covered = (len(np.unique(x // cell, axis=0))
                       for x in (sample[away], surface))
    if (away.mean() * len(loose) >= fewest
            or filled >= max(FEW_POINTS, covered / 2)):
        raise mixed(len(loose), num_used)
    return False


def mixed(num_points: int, num_vertices: int) -> DataError:
    """Describe a file that is as much a cloud as a mesh."""
    return DataError(
        f'holds {num_points:,} loose points beside a mesh of '
        f'{num_vertices:,} vertices, and either could be the object. Export '
        'the one that you mean on its own.')


def check_indices(faces: np.ndarray, num_vertices: int) -> None:
    """Refuse faces that name a vertex which does not exist."""
    if faces.min() < 0 or faces.max() >= num_vertices:
        raise DataError(
            f'has a face that refers to none of its {num_vertices:,} '
            'vertices, so it is damaged or cut short. Export it again.')
