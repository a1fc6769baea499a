import hashlib
import os
import shutil
import struct
import zlib
from dataclasses import replace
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


def test_archive_with_another_checksum_is_refused(tmp_path, drive,
                                                  monkeypatch):
    data = pack(tmp_path, 'PointDA_data')
    monkeypatch.setitem(ARCHIVES, 'pointda', replace(
        ARCHIVES['pointda'], checksum=hashlib.sha256(data).hexdigest()))
    serve(drive, data + b'x')
    with pytest.raises(DataError, match='does not match'):
        download('pointda', tmp_path / 'data')
    assert not os.listdir(tmp_path / 'data')

    serve(drive, data)
    assert (download('pointda', tmp_path / 'data') / 'domain').is_dir()


def rar(name, data):
    """Pack one file, uncompressed, as RAR 4 does."""
    def block(kind, flags, body):
        rest = struct.pack('<BHH', kind, flags, 7 + len(body)) + body
        return struct.pack('<H', zlib.crc32(rest) & 0xFFFF) + rest

    entry = struct.pack('<IIBIIBBHI', len(data), len(data), 3,
                        zlib.crc32(data), 0x50210000, 20, 0x30, len(name),
                        0o100644) + name
    return (b'Rar!\x1a\x07\x00' + block(0x73, 0, bytes(6))
            + block(0x74, 0x8000, entry) + data)


def test_rar_is_unpacked(tmp_path, drive):
    serve(drive, rar(b'PointSegDAdataset\\mit\\a.xyz', b'1 2 3'))
    folder = download('pointsegda', tmp_path)
    assert (folder / 'mit/a.xyz').read_text() == '1 2 3'


def test_unknown_benchmark_lists_the_known(tmp_path):
    with pytest.raises(DataError, match='pointda, graspnet, pointsegda'):
        download('kitti', tmp_path)
