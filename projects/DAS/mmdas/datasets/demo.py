"""The demo's task: one mesh of each part, and depth scans in any pose."""
from pathlib import Path

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation
from trimesh.creation import annulus, box, cylinder

_PIXEL, _NOISE = 2.0, 0.5  # Of the camera, in millimetres.


def _parts() -> dict[str, trimesh.Trimesh]:
    """Model the parts in millimetres. The rings differ only in size."""

    def at(mesh: trimesh.Trimesh, *place: float) -> trimesh.Trimesh:
        return mesh.apply_translation(place)

    across = trimesh.transformations.rotation_matrix(np.pi / 2, [0, 1, 0])
    return dict(
        bolt=cylinder(9, 70) + at(cylinder(18, 12, sections=6), 0, 0, 41),
        bracket=box([70, 40, 6]) + at(box([6, 40, 50]), -32, 0, 28),
        cup=annulus(27, 30, 55) + at(cylinder(30, 3), 0, 0, -29),
        ring_large=annulus(24, 40, 16),
        ring_small=annulus(15, 25, 10),
        tee=cylinder(11, 80) + at(cylinder(11, 40, transform=across), 20, 0,
                                  0))


def _scan(surface: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """See points from above, in a random pose and partly hidden, in metres."""
    points = Rotation.from_quat(rng.normal(size=4)).apply(surface)
    points = points[np.argsort(-points[:, 2])]
    pixels = np.floor(points[:, :2] / _PIXEL) @ [1, 1000]
    points = points[np.unique(pixels, return_index=True)[1]]
    along = points[:, :2] @ rng.normal(size=2)
    points = points[along <= np.quantile(along, rng.uniform(0.7, 1))]
    points[:, 2] += rng.normal(0, _NOISE, len(points))
    return (points + rng.uniform(-200, 200, 3)) / 1000


def write_demo(folder: Path, per_split: int = 40) -> tuple[Path, Path]:
    """Write ``cad`` as STL and ``scans`` as PLY; give their paths."""
    rng = np.random.default_rng(0)
    for name, mesh in _parts().items():
        (folder / 'cad' / name).mkdir(parents=True)
        mesh.export(folder / f'cad/{name}/{name}.stl')
        surface = trimesh.sample.sample_surface(mesh, 40_000, seed=0)[0]
        for split in ('train', 'test'):
            (scans := folder / 'scans' / split / name).mkdir(parents=True)
            for i in range(per_split):
                trimesh.PointCloud(_scan(surface, rng)).export(
                    scans / f'{i:02}.ply')
    return folder / 'cad', folder / 'scans'
