"""What the package asks of its surroundings."""
import configparser
import re
import shutil
import sys
from importlib import import_module

import pytest
from mmengine.utils.dl_utils.misc import mmcv_full_available
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from tests.common import ROOT, run

SETUP = configparser.ConfigParser()
SETUP.read(ROOT / 'setup.cfg')


def test_pythons_are_admitted_up_to_the_one_that_is_tested():
    admitted = SpecifierSet(SETUP['options']['python_requires'])
    versions = [f'3.{x}' for x in range(8, 20) if f'3.{x}.1' in admitted]
    assert versions[-1] == (ROOT / '.python-version').read_text().strip()


def test_mmengine_can_tell_whether_mmcv_is_compiled():
    assert mmcv_full_available() == hasattr(import_module('mmcv._ext'),
                                            '__file__')


def test_make_refuses_another_python_before_it_builds(tmp_path):
    python = tmp_path / 'python'
    python.write_text(
        f'#!{sys.executable}\nimport sys\nsys.version_info = (3, 13, 1)\n'
        "exec(sys.argv[2] if sys.argv[1] == '-c' else 'sys.exit(1)')\n")
    python.chmod(0o755)
    done = run('make', '-C', ROOT, 'install', f'PYTHON={python}',
               f'VENV={tmp_path / "venv"}', check=False)
    assert done.returncode and '3.14, not 3.13' in done.stderr


def test_trimesh_must_have_load_scene():
    trimesh, = (Requirement(line).specifier
                for line in SETUP['options']['install_requires'].split('\n')
                if line.startswith('trimesh'))
    assert '4.5.3' not in trimesh and '4.6.0' in trimesh


@pytest.mark.parametrize('folder, pattern', [
    ('tools', r'^\s*(from|import) tests\b'),
    ('projects', r'torch\.distributed\.nn\b'),
], ids=['tools-need-no-tests', 'no-deprecated-collectives'])
def test_what_is_never_imported(folder, pattern):
    assert [path.name for path in (ROOT / folder).rglob('*.py')
            if re.search(pattern, path.read_text(), re.M)] == []


def test_it_runs_where_neither_the_install_nor_the_home_is_writable(tmp_path):
    """Files stand where the folders would go, which stops even root."""
    package = shutil.copytree(ROOT / 'projects/DAS/mmdas', tmp_path / 'mmdas',
                              ignore=shutil.ignore_patterns('__pycache__'))
    shutil.copytree(ROOT / 'configs', package / 'configs')
    for path in [*package.rglob('__init__.py')]:
        if not (cache := path.with_name('__pycache__')).exists():
            cache.touch()
    (home := tmp_path / 'home').touch()
    done = run(
        sys.executable, '-c', 'import mmdas, torch; print(mmdas.__file__, '
        'mmdas.ops.argmax_points(torch.eye(2)[None]).tolist())', cwd=tmp_path,
        HOME=str(home), XDG_CACHE_HOME=str(home), NUMBA_CACHE_DIR='')
    assert f'{package / "__init__.py"} [[0, 1]]' in done.stdout


def test_every_package_goes_into_the_wheel():
    source = ROOT / 'projects/DAS'
    found = {'.'.join(path.parent.relative_to(source).parts)
             for path in source.rglob('__init__.py')}
    assert found | {'mmdas.configs'} == set(
        SETUP['options']['packages'].split())
