"""From file to answer, on seeded random clouds, formats and batches."""
import numpy as np
import pytest

from mmdas.apis import CloudInferencer
from tests.common import shape
from tests.writers import WRITERS

from .test_predict import scores

# The others round coordinates to float32 or to a fixed step.
EXACT = [ending for ending in WRITERS
         if not ending.endswith(('.bin', '.las', '.laz'))]


@pytest.mark.parametrize('seed', range(20))
def test_order_batch_units_and_offset_change_no_answer(trained, tmp_path,
                                                       seed):
    rng = np.random.default_rng(seed)
    inferencer = CloudInferencer(trained / 'model.pth', up='z')
    cloud, *others = (shape(rng.integers(6), rng.integers(10**6),
                            rng.integers(10, 400))
                      for _ in range(rng.integers(3, 40)))
    moved = rng.permutation(cloud) + rng.normal(0, 100, 3)
    path = tmp_path / f'cloud{rng.choice(EXACT)}'
    WRITERS[path.name.removeprefix('cloud')](
        path, moved * 10**rng.uniform(-2, 3))
    place = rng.integers(len(others) + 1)

    found = scores(inferencer, [*others[:place], path, *others[place:]])

    gaps = np.abs(found - scores(inferencer, cloud)).max(1)
    assert gaps[place] < 1e-4 < gaps.max()
