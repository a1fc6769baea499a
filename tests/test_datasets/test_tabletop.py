import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from mmdas.datasets.tabletop import split_tabletop
from tests.common import shape, tabletop


@pytest.mark.parametrize('scale, angle', [(1, 0), (1000, 2.5)])
def test_each_object_is_cut_out_in_any_unit_and_pose(scale, angle):
    points, owners = tabletop([shape(kind, kind, 1500) for kind in (1, 2, 5)])
    found = split_tabletop(
        scale * Rotation.from_euler('x', angle).apply(points))
    majorities = [np.bincount(owners[own] + 1).argmax() - 1
                  for own, _ in found]
    assert sorted(majorities) == [0, 1, 2]
    for (own, rim), owner in zip(found, majorities, strict=True):
        assert (owners[own] == owner).mean() > 0.98
        assert len(own) > 0.75 * 1500
        assert np.isin(owners[rim], (-1, owner)).all()


def test_a_cloud_without_a_plane_is_refused():
    with pytest.raises(ValueError, match='plane'):
        split_tabletop(np.random.default_rng(0).normal(size=(3000, 3)))
