import pytest

from mmdas.datasets.synthetic import CLASSES
from tests.common import SELECT_ALL, save, shape, tiny_adapt, y_up


@pytest.fixture(scope='session')
def folders(tmp_path_factory):
    """30 labelled files for each of three classes, and unlabelled y-up scans
    in millimetres, whose names start with their class."""
    root = tmp_path_factory.mktemp('folders')
    for kind in (1, 2, 5):
        for i in range(30):
            save(root / f'cad/{CLASSES[kind]}/{i}.npy', shape(kind, i))
        for i in range(10):
            save(root / f'scans/{CLASSES[kind]}_{i}.xyz',
                 y_up(shape(kind, 100 + i)) * 1000)
    (root / 'scans/.DS_Store').write_bytes(b'\0\1')
    return root / 'cad', root / 'scans'


@pytest.fixture(scope='session')
def trained(folders, tmp_path_factory):
    folder = tmp_path_factory.mktemp('trained')
    options = SELECT_ALL | {'train_dataloader.sampler.clouds_per_epoch': 180}
    tiny_adapt(*folders, folder, options, method='dacs', epochs=7,
               target_up='y')
    return folder
