"""Labels that are not in a class folder, or not called `label`."""
import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ..errors import DataError
from .readers import Contents
from .readers.fields import as_labels, could_be_labels, plain_name
from .sheets import is_sheet_of

# Sensors fill these with a few whole numbers, which are no classes.
_SENSOR_FIELDS = re.compile(
    r'.*(return|scan|flight|source|ring|channel|alpha|intensity|time).*')


def take_labels(contents: Contents, field: str, path: Path) -> None:
    """Make a field the points' labels, in the clouds that have it."""
    for cloud in contents.clouds:
        for name in list(cloud.fields):
            if plain_name(name) == plain_name(field) != 'label':
                if cloud.fields[name].shape not in ((len(cloud), ),
                                                    (len(cloud), 1)):
                    raise DataError(f'{path}: has several values of {name} '
                                    'for a point. Give another --label-field.')
                try:
                    labels = as_labels(cloud.fields[name].ravel().astype('f8'))
                except ValueError as error:
                    raise DataError(f'{path}: {name} {error}') from None
                cloud.fields['label'], contents.classes = labels, None


def label_like_fields(contents: Contents) -> list[str]:
    """Name the fields of a file that may well hold labels."""
    return [name for name, values in contents.clouds[0].fields.items()
            if could_be_labels(values)
            and not _SENSOR_FIELDS.fullmatch(plain_name(name))]


def sheets_near(folder: Path, names: Sequence[str]) -> list[Path]:
    """Find the tables, in a domain or beside it, that label its files."""
    own = {folder / name for name in names}
    return [
        path for place in (folder, folder.parent) if os.access(place, os.R_OK)
        for path in sorted(place.iterdir())
        if path.suffix.lower() in ('.csv', '.tsv', '.txt') and path not in own
        and path.is_file() and path.stat().st_size < 2**23
        and is_sheet_of(path, names)]


def are_class_names(stems: Sequence[str], meshes: bool) -> bool:
    """Tell `bolt` and `nut` from files that are only counted, as `scan_1`.

    Digits belong to the names of CAD models, as in `nut_m16` or `4711`,
    unless they stand apart at the end.
    """
    counter = r'(?<=[-_ (])\d+\)?$' if meshes else r'\d+'
    kinds = Counter(re.sub(counter, '', stem) for stem in set(stems))
    return len(kinds) > 1 and 2 * sum(
        count for count in kinds.values() if count > 1) <= len(set(stems))
