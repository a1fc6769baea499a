import os
import shutil
from pathlib import Path
from unittest.mock import Mock

import gdown
import pytest

from mmdas.datasets.download import ARCHIVES, download
from mmdas.errors import DataError


@pytest.fixture(autouse=True)
def drive(monkeypatch):
    mock = Mock(side_effect=ConnectionError('too many users'))
    monkeypatch.setattr(gdown, 'download', mock)
    return mock


def serve(drive, data):
    drive.side_effect = lambda url, output: Path(output).write_bytes(data)


def pack(tmp_path, folder, kind='zip'):
    inside = tmp_path / 'source' / folder / 'domain'
    inside.mkdir(parents=True)
    (inside / 'a.xyz').write_text('1 2 3')
    return Path(shutil.make_archive(tmp_path / 'packed', kind,
                                    tmp_path / 'source')).read_bytes()


@pytest.mark.parametrize('name, folder, kind', [
    ('pointda', 'PointDA_data', 'zip'),
    ('graspnet', 'data/GraspNetPointClouds', 'gztar'),
])
def test_download_unpacks_once(tmp_path, drive, name, folder, kind):
    serve(drive, pack(tmp_path, folder, kind))
    root = tmp_path / 'new' / 'data'

    target = download(name, root)

    assert list(root.iterdir()) == [target] == [root / Path(folder).name]
    assert (target / 'domain/a.xyz').read_text() == '1 2 3'
    assert drive.call_args.kwargs['url'] == ARCHIVES[name].url

    (target / 'domain/a.xyz').write_text('mine')
    assert download(name, root) == target and drive.call_count == 1
    assert (target / 'domain/a.xyz').read_text() == 'mine'


def test_failed_download_gives_the_address_and_leaves_nothing(tmp_path):
    with pytest.raises(DataError, match='too many users.*drive.google.com'):
        download('pointda', tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize('end, cause', [
    (None, 'no folder called PointDA_data'), (100, 'damaged')])
def test_bad_archive_leaves_no_data_folder(tmp_path, drive, end, cause):
    serve(drive, pack(tmp_path, 'other')[:end])
    with pytest.raises(DataError, match=cause):
        download('pointda', tmp_path / 'data')
    assert os.listdir(tmp_path / 'data') == ['PointDA_data.archive']


def test_rar_waits_for_an_extractor(tmp_path, drive, monkeypatch):
    serve(drive, b'Rar!\x1a\x07\x00')
    unrar = tmp_path / 'unrar'
    script = f'#!/bin/sh\n{shutil.which("mkdir")} -p PointSegDAdataset/mit\n'
    monkeypatch.setenv('PATH', str(tmp_path))
    with pytest.raises(DataError, match='Install one of unrar'):
        download('pointsegda', tmp_path / 'data')

    unrar.write_text(script)
    unrar.chmod(0o755)

    assert (download('pointsegda', tmp_path / 'data') / 'mit').is_dir()
    assert drive.call_count == 1


def test_unknown_benchmark_lists_the_known(tmp_path):
    with pytest.raises(DataError, match='pointda, graspnet, pointsegda'):
        download('kitti', tmp_path)
