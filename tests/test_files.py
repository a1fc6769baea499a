"""We replace only what we wrote and nobody changed."""
import pytest

from mmdas.errors import MMDASError
from mmdas.files import output


def write(path, text):
    with output(path) as partial:
        partial.write_text(text)


def test_own_file_is_replaced_until_someone_changes_it(tmp_path):
    path = tmp_path / 'a.csv'
    write(path, 'first')
    write(path, 'second')
    assert path.read_text() == 'second'

    path.write_text('second, with a remark')
    with pytest.raises(MMDASError, match='has been changed since'):
        write(path, 'third')
    assert path.read_text() == 'second, with a remark'


@pytest.mark.parametrize('kind', ['file', 'folder', 'link'])
def test_anything_else_is_left_alone(tmp_path, kind):
    path = tmp_path / 'a.png'
    dict(file=lambda: path.write_text('mine'), folder=path.mkdir,
         link=lambda: path.symlink_to('gone'))[kind]()
    before = path.lstat()
    with pytest.raises(MMDASError, match='left as it is'):
        write(path, 'ours')
    assert path.lstat().st_ino == before.st_ino
    assert list(tmp_path.iterdir()) == [path]
