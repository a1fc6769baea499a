"""Seeded properties: what is written reads back, and damage is noticed."""
import time
import tracemalloc

import numpy as np
import pytest

from mmdas.datasets.readers import read_file
from mmdas.errors import DataError
from tests.writers import BIN_COLUMNS, MESH_WRITERS, WRITERS

# These formats do not record their length.
UNCOUNTED = ('.xyz', '.txt', '.csv', '.obj')


def any_cloud(rng):
    """Draw a cloud of any size, proportions, unit and place."""
    points = rng.normal(size=(rng.integers(8, 400), 3))
    points = points * rng.uniform(0.1, 1, 3) + rng.normal(size=3) * 5
    return points * 10.0**rng.integers(-3, 4)


def read(path):
    cloud, = read_file(path, BIN_COLUMNS).clouds
    return cloud.xyz


@pytest.mark.parametrize('ending', WRITERS)
def test_any_cloud_reads_back(tmp_path, ending):
    for seed in range(12):
        points = any_cloud(np.random.default_rng(seed))
        WRITERS[ending](tmp_path / f'a{ending}', points)
        np.testing.assert_allclose(read(tmp_path / f'a{ending}'), points,
                                   atol=1e-6 * np.abs(points).max())


@pytest.mark.parametrize('seed', range(150))
def test_any_table_reads_back(tmp_path, seed):
    rng = np.random.default_rng(seed)

    def either(*choices):
        return choices[rng.integers(len(choices))]

    points = any_cloud(rng)
    separator = either(' ', '\t', ',', ';', '|', ', ')
    mark = '.' if ',' in separator else either('.', ',')
    form = either('{}', '{:.9e}', '{:+.12f}', '"{}"')
    columns = dict(zip(either('xyz', 'XYZ'), points.T, strict=True)) | {
        name: rng.random(len(points)) for name in either([], ['i'], 'rgb')}
    names, lines = list(columns), either([], ['Scan 7 of the café'], ['# 1 2'])
    if rng.random() < 0.5:
        names = list(rng.permutation(names))
        lines += [either('', '//') + separator.join(names)]
    for row in zip(*(columns[name].tolist() for name in names), strict=True):
        lines += [separator.join(form.format(x).replace('.', mark)
                                 for x in row)] + [''] * (rng.random() < 0.02)
    (tmp_path / 'a.txt').write_text(
        '\n'.join(lines) + either('', '\n', '\n\n'),
        either('utf-8', 'utf-8-sig', 'utf-16', 'cp1252'),
        newline=either('\n', '\r\n', '\r'))

    np.testing.assert_allclose(read(tmp_path / 'a.txt'), points, rtol=1e-6,
                               atol=1e-11)


@pytest.fixture(params=[*(f'cloud{ending}' for ending in WRITERS),
                        *(f'mesh{ending}' for ending in MESH_WRITERS)])
def file(request, tmp_path):
    points = np.random.default_rng(0).normal(size=(40, 3))
    kind, path = request.param[:4], tmp_path / request.param
    if kind == 'mesh':
        MESH_WRITERS[path.name[4:]](path, points[:9],
                                    np.arange(9).reshape(3, 3))
    else:
        WRITERS[path.name[5:]](path, points)
    return path


def read_or_refuse(path, data):
    """Give the points, or None for our error, soon and in little memory."""
    path.write_bytes(data)
    start = time.process_time()
    tracemalloc.start()
    try:
        return read(path)
    except DataError as error:
        assert str(error).startswith(f'{path}: ')
        return None
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 1e8 and time.process_time() - start < 5


def test_any_cut_file_is_refused_or_right_as_far_as_it_goes(file):
    data, whole = file.read_bytes(), read(file)
    uncounted = file.name.lower().endswith((*UNCOUNTED, 'cloud.bin'))
    # The last value of a text file can lose digits unnoticed.
    for end in np.random.default_rng(0).integers(len(data) - 25, size=20):
        points = read_or_refuse(file, data[:end])
        if points is None or (uncounted and file.suffix == '.obj'):
            continue
        assert uncounted or len(points) == len(whole)
        np.testing.assert_array_equal(points[:-1], whole[:len(points) - 1])


@pytest.mark.filterwarnings('ignore::DeprecationWarning:trimesh')
def test_any_altered_file_is_refused_or_keeps_its_rows(file, capfd):
    whole, count = np.frombuffer(file.read_bytes(), np.uint8), len(read(file))
    rng = np.random.default_rng(0)

    for _ in range(20):
        garbled = whole.copy()
        garbled[rng.integers(len(whole))] = rng.integers(256)
        points = read_or_refuse(file, garbled.tobytes())
        # One byte can turn one line into a comment or a title.
        assert points is None or count - 1 <= len(points) <= count
    read_or_refuse(file, rng.permutation(whole).tobytes())
    assert capfd.readouterr() == ('', '')
