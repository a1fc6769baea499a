import pytest

from mmdas.datasets import ledger
from mmdas.datasets.folders import Entry, list_domain, list_files
from mmdas.errors import DataError

STRAYS = [
    '.DS_Store', '._a.ply', 'Thumbs.db', 'README.txt', 'LICENSE.txt',
    'photo.JPG', 'a.mtl', 'train_files.txt', 'shape_names.txt', 'labels.csv',
    'modelnet40_train.txt', 'backup.zip', '__MACOSX/chair/a.ply',
    '.git/a.bin', 'images/a.png'
]


def touch(root, names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


@pytest.mark.parametrize('expected', [
    {'a.PLY': (None, None), 'b.step': (None, None), 'c.ply.gz': (None, None),
     'license_plate_1.txt': (None, None), 'test_1.txt': (None, None)},
    {'loose.obj': (None, None), 'bed/a.off': ('bed', None),
     'chair/model 1/a.obj': ('chair', None)},
    {'Test/bed/a.off': ('bed', 'test'), 'train/bed/a.off': ('bed', 'train'),
     'validation/bed/a.off': ('bed', 'val')},
    {'bed/TRAIN/a.off': ('bed', 'train'), 'bed/val/a.off': ('bed', 'val')},
    {'test/a.npy': (None, 'test'), 'train/a.npy': (None, 'train')},
    {'train/bed/a.off': ('bed', 'train')},
    {'car/a.off': ('car', None), 'train/a.off': ('train', None)},
    {'car/test/a.off': ('car', 'test'), 'train/test/a.off': ('train', 'test')},
    {'test/train/a.off': ('train', 'test'),
     'train/train/a.off': ('train', 'train')},
    {'latest.h5': (None, None), 'ply_data_train0.h5': (None, 'train'),
     'test_0.h5': (None, 'test'), 'training_objectdataset.h5': (None, 'train'),
     'val.npz': (None, 'val')},
    {'bed/test_1.h5': ('bed', None)},
    {'bent/a.ply': ('bent', None), 'valid/a.ply': ('valid', None)},
    {'control/a.ply': ('control', None), 'test/a.ply': ('test', None)},
    {'bent/test/a.ply': ('bent', 'test'), 'valid/val/a.ply': ('valid', 'val')},
    {'test/valid/a.ply': ('valid', 'test'), 'train/a/a.ply': ('a', 'train')},
    {'bed/1/coord.npy': ('bed', None)},
    {'train/room1/coord.npy': (None, 'train')},
    {'sequences/08/velodyne/0.bin': (None, None)},
], ids=['flat', 'classes', 'splits above', 'splits below', 'splits alone',
        'train alone', 'vehicles', 'vehicles above', 'vehicles below',
        'shards', 'h5 in a class', 'class called valid', 'class called test',
        'valid above', 'valid below', 'Pointcept classes', 'Pointcept scenes',
        'SemanticKITTI'])
def test_folder_shapes(tmp_path, expected):
    touch(tmp_path, reversed(expected))
    for folder in {tmp_path, *((tmp_path / n).parent for n in expected)}:
        touch(folder, STRAYS)

    assert list_domain(tmp_path) == [
        Entry(tmp_path / name, *place) for name, place in expected.items()]


def test_text_that_holds_points_is_a_cloud_by_any_name(tmp_path):
    clouds = ['info.csv', 'license_plate.txt', 'test.txt']
    for name in clouds:
        (tmp_path / name).write_text('x,y,z\n' + '1.5,2,3\n' * 9)
    (tmp_path / 'train.txt').write_text('chair_1\nchair_2\n')
    (tmp_path / 'mine.csv').write_text('file,label\na.ply,bed\nb.ply,bed\n')
    (tmp_path / 'b.dat').touch()

    with ledger.keep() as account:
        assert [path.name for path in list_files([tmp_path])] == clouds

    assert 'not a 3D format: b.dat;' in str(account)
    assert 'notes or lists: mine.csv, train.txt)' in str(account)


def test_single_file_is_the_whole_domain(tmp_path):
    touch(tmp_path, ['test.h5'])
    assert list_domain(tmp_path / 'test.h5') == [Entry(tmp_path / 'test.h5')]


def test_class_names_from_macos_are_composed(tmp_path):
    touch(tmp_path, ['Tu\u0308r/a.ply'])
    entry, = list_domain(tmp_path)
    assert entry.label == 'Tür' and entry.path.exists()


def test_only_the_buffers_of_a_gltf_are_strays(tmp_path):
    touch(tmp_path, ['a b.bin', 'broken.gltf', 'scan.bin'])
    (tmp_path / 'a.gltf').write_text('{"buffers": [{"uri": "a%20b.bin"}]}')
    assert [entry.path.name for entry in list_domain(tmp_path)] == [
        'a.gltf', 'broken.gltf', 'scan.bin']


def test_links_are_followed_but_not_in_circles(tmp_path):
    touch(tmp_path, ['store/a.ply', 'cad/README.txt'])
    (tmp_path / 'cad/bed').symlink_to(tmp_path / 'store')
    (tmp_path / 'store/back').symlink_to(tmp_path / 'cad')
    assert list_domain(tmp_path / 'cad') == [
        Entry(tmp_path / 'cad/bed/a.ply', 'bed')]


@pytest.mark.parametrize('name, cause', [
    ('gone', 'no such file'), ('.', 'no point cloud')])
def test_nothing_to_read_is_refused(tmp_path, name, cause):
    touch(tmp_path, STRAYS)
    with pytest.raises(DataError, match=f'(?s){cause}.*cad/chair/a.obj'):
        list_domain(tmp_path / name)
    with pytest.raises(DataError, match=cause):
        list_files([tmp_path / name])


def test_list_files_keeps_the_given_order_and_searches_folders(tmp_path):
    found = ['z.ply', 'README.txt', 'in/b.e57', 'in/deep/er/a.xyz']
    touch(tmp_path, found)
    touch(tmp_path / 'in', STRAYS)

    given = [tmp_path / name for name in ('z.ply', 'README.txt', 'in')]

    assert list_files(given) == [tmp_path / name for name in found]
