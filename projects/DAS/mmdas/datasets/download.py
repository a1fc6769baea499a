"""Fetching and unpacking the official benchmarks."""
import os
import tarfile
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

from ..errors import DataError


@dataclass(frozen=True)
class Archive:
    """A benchmark's archive on Google Drive.

    Attributes:
        drive_id (str): The ID of the file.
        folder (str): The folder in it that holds the domains.
        checksum (str | None): As pooch takes it, such as ``sha256:…``.
    """

    drive_id: str
    folder: str
    checksum: str | None = None

    @property
    def url(self) -> str:
        """The address to download it from."""
        return f'https://drive.google.com/uc?id={self.drive_id}'


ARCHIVES = {
    'pointda': Archive('1-LfJWL5geF9h0Z2QpdTL0n4lShy8wy2J', 'PointDA_data'),
    'graspnet': Archive('1VVHmsSToFMVccge-LsYJW67IS94rNxWR',
                        'GraspNetPointClouds'),
    'pointsegda': Archive('1dkU-8Y8K7yZaZjwelVUsxAbBf7JmOX9j',
                          'PointSegDAdataset'),
}


def download(name: str, root: Path) -> Path:
    """Fetch a benchmark into `root`, unless its folder is there already.

    The folder appears whole or not at all. An archive that was fetched but
    not unpacked stays as `<folder>.archive`, and the next call uses it.

    Args:
        name (str): A key of `ARCHIVES`.
        root (Path): Where to put the benchmark's folder.

    Returns:
        Path: The benchmark's folder.

    Raises:
        DataError: If the name is unknown, or fetching or unpacking fails.
    """
    if name not in ARCHIVES:
        raise DataError(f'There is no benchmark called {name!r}. Choose one '
                        f'of {", ".join(ARCHIVES)}.')
    archive, root = ARCHIVES[name], Path(root)
    target = root / archive.folder
    if _has_files(target):
        return target

    packed = root / f'{archive.folder}.archive'
    try:
        root.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=root, prefix='.unpack-') as work:
            _fetch(archive, packed)
            _unpack(packed, Path(work))
            # Renaming a folder fails rather than replace one with files.
            _find_folder(Path(work), archive.folder, packed).rename(target)
    except OSError as error:
        if not _has_files(target):  # else another run finished first
            raise DataError(f'Cannot write {target} ({error}). Free some '
                            'space, or choose another folder.') from error
    packed.unlink(missing_ok=True)
    return target


def _has_files(folder: Path) -> bool:
    return folder.is_dir() and bool(os.listdir(folder))


def _fetch(archive: Archive, packed: Path) -> None:
    import gdown
    import pooch

    def from_drive(url: str, output: str, _: object) -> None:
        gdown.download(url=url, output=output)

    try:
        pooch.retrieve(archive.url, archive.checksum, packed.name,
                       packed.parent, downloader=from_drive)
    except Exception as error:
        raise DataError(
            f'Cannot download {archive.folder} ({str(error).strip()}). Fetch '
            f'{archive.url} in a browser and unpack it to '
            f'{packed.parent / archive.folder}.') from error


def _unpack(packed: Path, folder: Path) -> None:
    import rarfile

    try:
        if rarfile.is_rarfile(packed):
            with rarfile.RarFile(packed) as rar:
                rar.extractall(folder)
        elif zipfile.is_zipfile(packed):
            with zipfile.ZipFile(packed) as archive:
                archive.extractall(folder)
        else:
            with tarfile.open(packed) as tar:
                tar.extractall(folder, filter='data')
    except rarfile.RarCannotExec as error:
        raise DataError(
            f'{packed} is a RAR archive. Install unrar or bsdtar and run this '
            'again; the archive will not be fetched twice.') from error
    except OSError:
        raise
    except Exception as error:
        raise DataError(f'{packed} is damaged, or not a ZIP, TAR or RAR '
                        'archive. Delete it and try again.') from error


def _find_folder(work: Path, name: str, packed: Path) -> Path:
    """Find the benchmark's folder at the top or one level down."""
    for path in (work / name, *sorted(work.glob(f'*/{name}'))):
        if path.is_dir() and path.parent.name != '__MACOSX':
            return path
    raise DataError(f'{packed} holds no folder called {name}. Unpack it '
                    f'yourself, with the domains in {packed.parent / name}.')
