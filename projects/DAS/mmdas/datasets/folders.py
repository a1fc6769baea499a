"""Listing the files of a domain, with the class and split of each."""
import json
import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from ..errors import DataError
from .readers import has_3d_suffix

_SPLITS = {
    'train': 'train', 'training': 'train',
    'val': 'val', 'valid': 'val', 'validation': 'val',
    'test': 'test', 'testing': 'test',
}
_SYSTEM_FOLDERS = ('__MACOSX', '__pycache__', '@eaDir', '$RECYCLE.BIN',
                   'System Volume Information')
# Notes and lists share their suffixes with clouds, so go by their names.
_NOTES_AND_LISTS = re.compile(
    r'((read_?me|licen[cs]e|copying|changelog|citation)([\W_]\D*)?'
    r'|notes?|info|credits|requirements|metadata|manifest|predictions'
    r'|labels|classes|categories|synsetoffset2category|(md5|sha\d+)sums?'
    r'|(.*[_-])?(files|file_?list|(shape|class)_names))\.(txt|csv|tsv)'
    r'|(modelnet\d+_)?(train|val|test)([_-]list)?\.txt', re.I)

_TREES = """A domain is one of:
  cad/chair/a.obj            a folder for each class
  cad/train/chair/a.obj      with train/, val/ and test/ above the classes
  cad/chair/train/a.obj      or below them
  scans/a.ply                a flat folder without labels (targets only)
  data/train.h5, test.h5     h5 files that hold clouds and labels"""


@dataclass(frozen=True)
class Entry:
    """One file of a domain.

    Attributes:
        path (Path): The file.
        label (str | None): The name of its class folder, in Unicode NFC.
        split (str | None): 'train', 'val' or 'test', if the domain says.
    """

    path: Path
    label: str | None = None
    split: str | None = None


def list_domain(path: Path) -> list[Entry]:
    """List a domain's clouds and meshes in a fixed order, without strays.

    Args:
        path (Path): A folder, or one file that is the whole domain.

    Raises:
        DataError: If the path is missing or holds no cloud.
    """
    path = Path(path)
    if path.is_file():
        return [Entry(path)]
    if not path.is_dir():
        raise DataError(f'{path}: no such file or folder. {_TREES}')
    folders = list(_walk(path))
    if not folders:
        raise DataError(f'{path}: holds no point cloud or mesh. {_TREES}')

    # Beside bus/ and car/, with no test/ in sight, train/ is a class.
    top = {parts[0].lower() for parts, _ in folders if parts}
    splits_above = len(top) == 1 or top & _SPLITS.keys() != {'train'}
    entries = []
    for parts, files in folders:
        label, split = _label_and_split(parts, splits_above)
        entries += [
            Entry(file, label, split or (None if label else _split_of(file)))
            for file in files
        ]
    return entries


def list_files(paths: Sequence[Path]) -> list[Path]:
    """List files as given, and the clouds and meshes under each folder.

    Raises:
        DataError: If a path is missing or a folder holds no cloud.
    """
    found = []
    for path in map(Path, paths):
        if not path.exists():
            raise DataError(f'{path}: no such file or folder. Check the path.')
        if not path.is_dir():
            found.append(path)
            continue
        inside = [file for _, files in _walk(path) for file in files]
        if not inside:
            raise DataError(
                f'{path}: holds no point cloud or mesh. Give files such as '
                '.ply, .pcd, .xyz or .obj, or a folder that has some.')
        found += inside
    return found


def _label_and_split(parts: tuple[str, ...],
                     splits_above: bool) -> tuple[str | None, str | None]:
    first, second = (*parts, '', '')[:2]
    if splits_above and first.lower() in _SPLITS:
        first, second = second, first
    return first or None, _SPLITS.get(second.lower())


def _split_of(file: Path) -> str | None:
    """Read the split from a name such as ply_data_train0.h5 or test.npz."""
    stem, _, suffix = file.name.lower().rpartition('.')
    if suffix == 'npz':
        return _SPLITS.get(stem)
    if suffix not in ('h5', 'hdf5'):
        return None
    splits = {_SPLITS[word] for word in re.findall('[a-z]+', stem)
              if word in _SPLITS}
    return splits.pop() if len(splits) == 1 else None


def _walk(
    folder: Path, parts: tuple[str, ...] = (), above: tuple[Path, ...] = ()
) -> Iterator[tuple[tuple[str, ...], list[Path]]]:
    """Yield the names that lead to each folder with clouds, and its files."""
    real = folder.resolve()
    if real in above:  # a link back to a parent
        return
    try:
        with os.scandir(folder) as scan:
            items = [(unicodedata.normalize('NFC', item.name), item.name,
                      item.is_dir()) for item in scan
                     if not item.name.startswith(('.', '~$'))]
    except OSError as error:
        raise DataError(f'{folder}: cannot be listed ({error.strerror}). '
                        'Check its permissions.') from error
    items.sort()

    names = [name for _, name, is_dir in items if not is_dir
             and has_3d_suffix(name) and not _NOTES_AND_LISTS.fullmatch(name)]
    buffers = {buffer for name in names if name.lower().endswith('.gltf')
               for buffer in _buffers(folder / name)}
    if files := [folder / name for name in names if name not in buffers]:
        yield parts, files
    for label, name, is_dir in items:
        if is_dir and name not in _SYSTEM_FOLDERS:
            yield from _walk(folder / name, (*parts, label), (*above, real))


def _buffers(gltf: Path) -> list[str]:
    """Name the .bin files that belong to a glTF scene."""
    try:
        return [unquote(buffer.get('uri', '')).removeprefix('./')
                for buffer in json.loads(gltf.read_bytes())['buffers']]
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return []  # reading the scene will report the damage
