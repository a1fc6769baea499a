import h5py
import numpy as np
import pytest


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv('MMDAS_CACHE', str(tmp_path / 'cache'))


@pytest.fixture
def write_domain(tmp_path):
    """Write random clouds of 32 points as an h5 file; give its path."""

    def write(name, labels, classes):
        rng = np.random.default_rng(len(name))
        path = tmp_path / f'{name}.h5'
        with h5py.File(path, 'w') as file:
            file['data'] = rng.normal(size=(len(labels), 32, 3)).astype('f4')
            if classes:
                file['label'] = labels
                file.attrs['classes'] = classes
        return str(path)

    return write
