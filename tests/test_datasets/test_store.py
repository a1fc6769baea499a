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


def test_processes_store_many_files_as_one_thread_does(tmp_path, monkeypatch):
    for i in range(150):
        save(tmp_path / f'cad/{i % 3}/{i}.npy', shape(i, i))
    (tmp_path / 'cad/0/bad.npy').write_bytes(b'no array')
    monkeypatch.setattr('torch.get_num_threads', lambda: 2)
    stores = []
    for many in (1000, 100):
        monkeypatch.setattr('mmdas.datasets.store._MANY_FILES', many)
        monkeypatch.setenv('MMDAS_CACHE', str(tmp_path / str(many)))
        store = Domain(str(tmp_path / 'cad'), 'train', num_points=32,
                       skip_bad=True).store
        stores.append((store.digest, store.labels.tolist(), store.problems))
    assert stores[0] == stores[1] and len(stores[0][2]) == 1
