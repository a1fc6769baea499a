"""Label sheets and class maps."""
import csv
import io
import random

import pytest

from mmdas.datasets.class_map import rename, renames_for
from mmdas.datasets.sheets import read_sheet
from mmdas.errors import DataError

LABELS = {'007.ply': 'Tür', 'b/x y.ply': 'bed, double', 'c.obj': 'Tür'}
NAMES = [*LABELS, 'unlabelled.ply']
CLEAN = 'file,label\n007.ply,Tür\nb/x y.ply,"bed, double"\nc.obj,Tür\n'
GERMAN = 'Datei;Klasse\r\n007.ply;Tür\r\nb\\x y.ply;bed, double\r\nc.obj;Tür'
SHEETS = {
    'clean': CLEAN,
    'Excel UTF-8': CLEAN.encode('utf-8-sig'),
    'Excel in German': GERMAN.encode('cp1252'),
    'Unicode text': GERMAN.replace(';', '\t').encode('utf-16'),
    'separator line': f'sep=;\n{GERMAN}',
    'title and empty rows': f'Parts list,\n,\n{CLEAN},\nunlabelled.ply,\n',
    'no header': CLEAN.partition('\n')[2],
    'other columns': 'Nr|Class|Remark|File name\n1|Tür|new|7\n'
    '2|bed, double||X Y\n3| tür |old|C:\\scans\\c.OBJ\n',
}


def read(tmp_path, text, names=NAMES):
    path = tmp_path / 'labels.csv'
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_sheet(path, names)


@pytest.mark.parametrize('form', SHEETS)
def test_sheet_as_people_save_it(tmp_path, form):
    assert read(tmp_path, SHEETS[form]) == LABELS


@pytest.mark.parametrize('seed', range(100))
def test_any_sheet_reads_back(tmp_path, seed):
    rng = random.Random(seed)
    classes = ['Tür', 'bed, double', 'a;b', '3" nail', '12', 'x|y']
    labels = {f'{rng.choice("ab")}/é {i}.ply': rng.choice(classes)
              for i in range(rng.randint(1, 30))}
    columns = rng.choice([['File', 'Class'], ['File', 'Class', 'Kg']])
    rng.shuffle(columns)
    text = io.StringIO()
    writer = csv.writer(text, delimiter=rng.choice(',;\t|'),
                        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    writer.writerows([['Parts of 2024']] * rng.randint(0, 1) + [columns])
    for name, label in labels.items():
        cells = dict(Class=label, Kg=rng.randint(0, 30), File=rng.choice(
            [name, name[2:-4], name.upper(), f'D:\\scans\\{name}']))
        writer.writerows([map(cells.get, columns)] + [[]] * rng.randint(0, 1))
    code = rng.choice(['utf-8-sig', 'utf-16', 'cp1252'])
    assert read(tmp_path, text.getvalue().encode(code), [*labels]) == labels


@pytest.mark.parametrize('text, cause', [
    (CLEAN + 'gone.ply,bed\n', "line 5 has the file 'gone.ply'"),
    (CLEAN + 'c,bed\n', "lines 4 and 5 call c.obj both 'Tür' and 'bed'"),
    (CLEAN + 'unlabelled,#N/A\n', 'the error #N/A'),
    ('a,b,c\nc.obj,bed,big\n', 'which of its columns holds the class'),
    ('file,label\nc.obj,стул\n'.encode('cp1251'), 'CSV UTF-8'),
    ('what,kind\ngone,bed\nc,bed\n', "line 2 has the file 'gone'"),
    (b'PK\3\4', 'is a workbook'),
    ('file,label\n', 'no row with a class'),
])
def test_doubtful_sheet_is_refused(tmp_path, text, cause):
    with pytest.raises(DataError, match=f'labels.csv: .*{cause}'):
        read(tmp_path, text)


@pytest.mark.parametrize('encoding', ['utf-8', 'utf-16'])
def test_a_run_of_accents_in_unicode_is_a_name(tmp_path, encoding):
    text = 'Datei;Klasse;Notiz\nc.obj;þáð;neu'
    assert read(tmp_path, text.encode(encoding)) == {'c.obj': 'þáð'}


def test_name_that_fits_two_files_is_refused(tmp_path):
    with pytest.raises(DataError, match='could be a/1.ply or b/1.ply'):
        read(tmp_path, 'file,label\n1.ply,bed\n', ['a/1.ply', 'b/1.ply'])


def test_one_class_is_one_name_however_it_is_typed(tmp_path):
    cells = ['desk lamp', 'Desk_Lamp.', 'ｄｅｓｋ lamp', '12', '12,0',
             '1.20E+01', 'n/a']
    text = 'file;label\n' + ''.join(f'f{i};{x}\n' for i, x in enumerate(cells))
    found = read(tmp_path, text, [f'f{i}.ply' for i in range(7)])
    assert list(found.values()) == ['desk lamp'] * 3 + ['12'] * 3


def test_clouds_of_a_stack_have_rows_of_their_own(tmp_path):
    assert read(tmp_path, 'file,label\nA.h5[0],bed\na[12],cup\n',
                ['x/a.h5']) == {'x/a.h5[0]': 'bed', 'x/a.h5[12]': 'cup'}


def maps(tmp_path, text):
    (tmp_path / 'map.yml').write_text(text)
    return renames_for(tmp_path / 'map.yml',
                       [('source', '/data/cad'), ('target', '/data/scans')])


def test_class_map_renames_merges_and_ignores(tmp_path):
    source, target = maps(tmp_path, """
        all: {ignore: clutter}
        source: {vehicle: [Car, pick-up], no: [010]}
        scans: {road: [40, 44]}""")
    assert rename(['car', 'pick_up', 'tree', 'clutter', '010'], source) == [
        'vehicle', 'vehicle', 'tree', None, 'no']
    assert rename(['40', '44', '50', 'car'], target) == [
        'road', 'road', None, 'car']


@pytest.mark.parametrize('text, cause', [
    ('source: {a: [x], b: [X]}', "two new names, 'a' and 'b'"),
    ('vehicle: [car, van]', 'line 1 should have a name and a colon'),
    ('other: {a: [x]}', 'no section for cad or scans'),
    ('source: {a: [x}', 'line 1'),
])
def test_doubtful_class_map_is_refused(tmp_path, text, cause):
    with pytest.raises(DataError, match=f'map.yml: .*{cause}'):
        maps(tmp_path, text)
