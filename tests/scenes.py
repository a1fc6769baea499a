"""Made-up airborne tiles: ground, flat roofs and round trees."""
import laspy
import numpy as np

GROUND, TREE, BUILDING = 2, 5, 6
CLASS_MAP = 'all:\n  ground: [2]\n  building: [6]\n  tree: [5, 4]\n'
# Options that make a run on them take a few seconds.
QUICK = {'num_points': 768, 'train_dataloader.sampler.clouds_per_epoch': 24,
         'model.backbone.channels': [16, 16, 16, 16]}


def tile(seed, width=40, density=10, slope=0.0):
    """Give points in metres, and their LAS classes."""
    rng = np.random.default_rng(seed)
    xyz = rng.uniform(0, width, (int(density * width**2), 3)) * [1, 1, 0]
    classes = np.full(len(xyz), GROUND)
    for x, y in np.ndindex(width // 20, width // 20):
        house, tree = 20 * np.array([x, y]) + rng.permutation([[5, 5],
                                                               [15, 15]])
        roof = (np.abs(xyz[:, :2] - house) < rng.uniform(3, 5, 2)).all(1)
        xyz[roof, 2], classes[roof] = rng.uniform(4, 8), BUILDING
        crown = (np.linalg.norm(xyz[:, :2] - tree, axis=1) < 4) & (
            rng.random(len(xyz)) < 0.8)
        xyz[crown, 2], classes[crown] = rng.uniform(3, 9, crown.sum()), TREE
    xyz[:, 2] += slope * xyz[:, 0] + rng.normal(0, 0.02, len(xyz))
    return xyz + [85_000, 447_000, 30.07], classes


def write_tile(path, xyz, classes=None, point_format=6, epsg=None):
    header = laspy.LasHeader(point_format=point_format,
                             version='1.4' if point_format > 5 else '1.2')
    header.offsets, header.scales = xyz.min(0).round(), [0.001] * 3
    if epsg:
        import pyproj
        header.add_crs(pyproj.CRS.from_epsg(epsg))
    las = laspy.LasData(header)
    las.x, las.y, las.z = xyz.T
    las.user_data = np.arange(len(xyz)) % 256
    if classes is not None:
        las.classification = classes
    path.parent.mkdir(parents=True, exist_ok=True)
    las.write(path)
    return path


def write_regions(root):
    """Write `classified/`, a sparser `new-region/` and `classes.yaml`."""
    for i in range(2):
        write_tile(root / f'classified/{i}.laz', *tile(i))
        write_tile(root / f'new-region/{i}.laz', *tile(10 + i, density=6))
    (root / 'classes.yaml').write_text(CLASS_MAP)
    return root / 'classified', root / 'new-region'
