import numpy as np
import pytest

from mmdas.datasets.readers import read_file
from mmdas.errors import DataError

POINTS = (np.random.default_rng(0).normal(size=(30, 3)) * 20).round(4)


def lines(template, points=POINTS):
    return ''.join(
        template.format(i=i, shuffled=i * 7 % 31, x=x, y=y, z=z) + '\n'
        for i, (x, y, z) in enumerate(points.tolist()))


def read(tmp_path, text):
    path = tmp_path / 'a.txt'
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_file(path).clouds[0].xyz


PLAIN = lines('{x} {y} {z}')
CSV = lines('{x},{y},{z}')
HALVES = [lines('{x} {y} {z} -7', half) for half in np.split(POINTS, 2)]
FLAVOURS = {
    'aligned': lines('  {x:12.4f}  {y:12.4f}\t{z:12.4f}  '),
    'double tabs': lines('{x}\t\t{y}\t\t{z}'),
    'exponents': lines('{x:.8E} {y:+.8e} {z:.8e}'),
    'comma and space': lines('{x}, {y}, {z}'),
    'pipes': lines('{x}|{y}|{z}'),
    'quotes': '"x","y","z"\n' + lines('"{x}","{y}","{z}"'),
    'separator at the end': 'y;x;z\n' + lines('{y};{x};{z};'),
    'decimal commas': PLAIN.replace('.', ','),
    'quoted decimal commas': lines('"{x}","{y}","{z}"').replace('.', ','),
    'colours': lines('{x} {y} {z} 255 0 17'),
    'colours after tabs': lines('{x} {y} {z}\t255\t0\t17'),
    'id': lines('{i} {x} {y} {z} 0.5'),
    'shuffled id': lines('{shuffled},{x},{y},{z}'),
    'text id and remark': lines('P{i},{x},{y},{z},kerb stone'),
    'date': lines('2024-01-02,{x},{y},{z}'),
    'reordered': 'time,Z (m),pos_x,Y\n' + lines('0.5,{z},{x},{y}'),
    'spaced units': 'T [s] X [m] Y [m] Z [m]\n' + lines('0.5 {x} {y} {z}'),
    'units row': 't,x,y,z\ns,m,m,m\n' + lines('0.5,{x},{y},{z}'),
    'survey': 'Point,Northing,Easting,Elevation\n' + lines('{i},{y},{x},{z}'),
    'unknown names': 'Nr;Rechts;Hoch;Höhe\n' + lines('{i};{x};{y};{z}'),
    'CloudCompare': '//X Y Z R\n30\n' + lines('{x} {y} {z} 1'),
    'ParaView': 'T,Points:0,Points:1,Points:2\n' + lines('0.5,{x},{y},{z}'),
    'pandas': ',0,1,2\n' + lines('{i},{x},{y},{z}'),
    'pandas without index': '0,1,2\n' + CSV,
    'R': '"x" "y" "z"\n' + lines('"{i}" {x} {y} {z}'),
    'title': 'Chair 7,,\n,,\nx,y,z\n' + CSV,
    'title with numbers': 'origin 1 2 3\n' + PLAIN,
    'comments': '# 1 2 3\n' + '\n# more\n\n'.join(HALVES) + '// end',
    'two scans': '15\n' + '15\n'.join(HALVES),
    'no last newline': PLAIN.strip(),
    'old Mac': PLAIN.replace('\n', '\r'),
    'byte-order mark': PLAIN.encode('utf-8-sig'),
    'Shift JIS title': f'椅子\n{PLAIN}'.encode('shift_jis'),
}


@pytest.mark.parametrize('flavour', FLAVOURS)
def test_flavour_gives_the_same_points(tmp_path, flavour):
    np.testing.assert_allclose(read(tmp_path, FLAVOURS[flavour]), POINTS)


@pytest.mark.parametrize('template', [
    '{x} {y} {z}', '{x},{y},{z},255,0,17', '{i} {x} {y} {z}'])
def test_whole_coordinates_are_not_taken_for_an_id(tmp_path, template):
    points = POINTS.astype(int)
    np.testing.assert_array_equal(read(tmp_path, lines(template, points)),
                                  points)


@pytest.mark.parametrize('missing', ['nan,NaN,-nan,1', ',,,', 'NA,NA,NA,1'])
def test_missing_points_stay_as_nan(tmp_path, missing):
    half = lines('{x},{y},{z},1')

    cloud = read(tmp_path, half + f'{missing}\n' * 100 + half)

    np.testing.assert_allclose(
        cloud, np.r_[POINTS, np.full((100, 3), np.nan), POINTS])


@pytest.mark.parametrize('text, cause', [
    ('Scanned on Monday.\n', 'no line with three numbers'),
    (lines('{x} {y}'), 'no line with three numbers'),
    (PLAIN + '1.5 2.', 'line 31 has 2 values'),
    (CSV + '1.5,2.', 'line 31 has 2 values'),
    (PLAIN + '1.5 2.5\n' + PLAIN, 'line 31 has 2 values'),
    ('x,y,z\n1,2,3,4\n' + CSV, 'line 2 has 4 values'),
    ('x,y,z\n' + CSV + '1,#DIV/0!,3\n', "line 32 has '#DIV/0!'"),
    (HALVES[0] + 'oops 1 2 3\n' + HALVES[0], "line 16 has 'oops'"),
    ('1 234.5,2,3\n' + CSV, "line 1 has '1 234.5'"),
    ('31\n' + PLAIN, 'declares 31 points but holds 30'),
    (lines('1,{i:03}.5;{y};{z};7'), "line 1 has '1.000.5'"),
    (lines('{x}mm {y} {z} 1'), 'without units'),
    (lines('1,{i:03};950;12'), 'decimals or thousands'),
    (lines('{x:.4f},{y:.4f},{z:.4f}').replace('.', ','), 'commas both'),
    (lines('7 {x} {y} {z}'), 'could be x or a label'),
    ('time,a,b,c\n' + lines('0.5,{x},{y},{z}'), 'no x, y and z in its header'),
    ('scan time x y z\n' + lines('0.5 {x} {y} {z}'), '5 names.*4 columns'),
    ('x,y,z,X\n' + lines('{x},{y},{z},1'), '2 columns that could be x'),
    ('lat,lon,alt\n' + CSV, 'latitude and longitude'),
    ('id,x,y,z\n' + lines('{i},{x},{y},{z}') + 'Total,1,2,3\n', "'Total'"),
], ids=lambda value: value[:12])
def test_doubtful_table_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(DataError, match=cause):
        read(tmp_path, text)
