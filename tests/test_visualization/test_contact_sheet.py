from collections import Counter

import numpy as np
import pytest
from PIL import Image

from mmdas.datasets import Domain
from mmdas.errors import MMDASError
from mmdas.palette import class_colours
from mmdas.visualization.contact_sheet import (
    contact_sheet,
    write_contact_sheet,
)


def domain_of(path, **options):
    return Domain(str(path), 'all', num_points=32, **options)


@pytest.mark.parametrize('labels, classes, expected', [
    ([0] * 9 + [1], ['a', 'b'], {'a': 6, 'b': 1}),
    (range(30), None, {'(no label)': 18}),
    (np.arange(300) % 100, [f'c{i}' for i in range(100)],
     {f'c{i}': 1 for i in range(100)}),
])
def test_every_class_is_shown(write_domain, labels, classes, expected):
    sheet = contact_sheet(domain_of(write_domain('cad', labels, classes)))
    assert Counter(cloud.title for cloud in sheet.clouds) == expected


def test_parts_have_their_colours(write_domain):
    domain = domain_of(
        write_domain('bodies', [np.arange(32) % 2], ['arm', 'leg']))
    sheet = contact_sheet(domain)
    assert [name for name, _ in sheet.legend] == ['arm', 'leg']
    assert (sheet.clouds[0].colours == class_colours(2)[
        domain.labels(['arm', 'leg'])[0]]).all()


@pytest.mark.filterwarnings('error::UserWarning')
@pytest.mark.parametrize('up, upright', [('z', True), ('y', False)])
def test_a_pole_stands_only_with_its_up_axis(tmp_path, up, upright):
    folder = tmp_path / 'poles' / '$柱_$'
    folder.mkdir(parents=True)
    pole = np.random.default_rng(0).uniform(-1, 1, (32, 3)) * [.05, .05, 1]
    np.save(folder / 'खंभा.npy', pole)
    path = tmp_path / 'sheet.png'
    write_contact_sheet(path, domain_of(folder.parent, up=up))

    coloured = np.ptp(np.array(Image.open(path)), axis=2) > 60
    height, width = np.ptp(np.argwhere(coloured), axis=0)
    assert (height > 4 * width) == upright


def test_other_file_types_are_refused(write_domain, tmp_path):
    domain = domain_of(write_domain('cad', range(2), None))
    with pytest.raises(MMDASError, match='ends in .png'):
        write_contact_sheet(tmp_path / 'sheet.pdf', domain)
