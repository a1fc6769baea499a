"""A cache that something else has damaged."""
import numpy as np
import pytest

from mmdas.datasets import Domain
from tests.common import save, shape


@pytest.mark.parametrize('name', ['xyz.bin', 'clouds.npz', 'index.json'])
@pytest.mark.parametrize('share', [None, 0, 0.5])
def test_a_missing_or_cut_file_is_made_again(tmp_path, monkeypatch, name,
                                             share):
    monkeypatch.setenv('MMDAS_CACHE', str(tmp_path / 'cache'))
    for i in range(2):
        save(tmp_path / f'data/{i}.npy', shape(i))

    def points():
        domain = Domain(str(tmp_path / 'data'), 'train', num_points=16)
        return domain.points(np.arange(2))

    expected = points()
    path, = tmp_path.glob(f'cache/*/*/{name}')
    whole = path.read_bytes()
    path.unlink()
    if share is not None:
        path.write_bytes(whole[:int(share * len(whole))])
    assert np.array_equal(points(), expected)
