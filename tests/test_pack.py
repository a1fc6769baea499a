"""The pack for a machine without a network."""
import sys
import zipfile

import pytest

from tests.common import ROOT, run
from tools import pack

pytestmark = pytest.mark.skipif(not (ROOT / '.git').exists(),
                                reason='this is not a git checkout')


def test_what_the_machine_has_is_left_out_with_what_only_that_needs():
    pytest.importorskip('pypcd4')
    pip_list = 'Package  Version\n-------  ---\nPyPCD4   1.0\nsix==1.17\n'
    left_out = {*pack.LEFT_OUT, 'mmcv-lite'}
    everything = pack.needed(left_out)
    rest = pack.needed(left_out | pack.read_names(pip_list))
    assert {'pypcd4', 'python-neo-lzf', 'six'} <= everything.keys() - rest
    assert {'mmdet3d', 'addict', 'laszip'} <= rest.keys()
    assert not {'torch', 'open3d', 'mmdas'} & everything.keys()


def test_entering_a_pack_gives_the_command_and_the_configs(tmp_path):
    folder = tmp_path / 'a pack'
    (folder / 'wheels').mkdir(parents=True)
    pack.write_source(folder)
    with zipfile.ZipFile(folder / 'wheels/extra-1-py3-none-any.whl',
                         'w') as wheel:
        wheel.writestr('extra.py', '')
        for name, text in dict(
                METADATA='Metadata-Version: 2.1\nName: extra\nVersion: 1',
                WHEEL='Wheel-Version: 1.0', RECORD='').items():
            wheel.writestr(f'extra-1.dist-info/{name}', text)
    done = run('bash', '-c', 'source "$0/enter" && mmdas --help && "$PYTHON" '
               '-c "import extra, mmdas.configs as c; print(extra, c)"',
               folder, cwd=tmp_path, TMPDIR=str(tmp_path))
    assert 'usage: mmdas' in done.stdout
    assert done.stdout.count(str(tmp_path)) == 2


def test_a_folder_with_other_files_is_refused(tmp_path):
    (tmp_path / 'wheels').mkdir()
    done = run(sys.executable, ROOT / 'tools/pack.py', tmp_path, check=False)
    assert 'is not an earlier pack' in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ['wheels']
