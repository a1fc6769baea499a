"""Find out where users' domains have their labels, or why they have none."""
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ..datasets import Domain
from ..datasets.class_map import IGNORE, name_key, renames_for
from ..datasets.labels import are_class_names, label_like_fields, sheets_near
from ..datasets.readers import read_file
from ..errors import DataError
from .checks import note


def _hints(domain: Domain) -> list[str]:
    """Say what, in a domain without labels, looks as if it held them."""
    paths = [domain.files[file].path for file, _ in domain.store.origins]
    names = [path.relative_to(domain.folder).as_posix()
             for path in dict.fromkeys(paths)]
    fields = label_like_fields(
        read_file(paths[0], domain.preprocessing['bin_columns']))
    return [
        *(f'If the table {path.name} gives the classes, add --labels {path}.'
          for path in sheets_near(domain.folder, names)),
        *(f'If the field {name} of {names[0]} gives the classes of its '
          f'points, add --label-field {name}.' for name in fields)]


def _is_named_by_class(domain: Domain, targets: Iterable[Domain]) -> bool:
    """Tell whether a domain without labels has one file for each class."""
    stems = [file.path.stem for file in domain.files]
    return are_class_names(stems, bool(domain.store.meshes.all())) or any(
        len(_shared(stems, target.classes)) > len(stems) / 2
        for target in targets)


def _shared(names: Iterable[str], others: Iterable[str]) -> list[str]:
    keys = set(map(name_key, others))
    return [name for name in dict.fromkeys(names) if name_key(name) in keys]


def label_domains(sources: Sequence[dict], targets: Sequence[dict],
                  labels: str | Path | None = None,
                  label_field: str | None = None,
                  class_map: str | Path | None = None,
                  checking: bool = False,
                  **options: Any) -> None:
    """Add to each domain's config where its labels come from.

    Args:
        sources (Sequence[dict]): Arguments of ``Domain``, which are updated.
        targets (Sequence[dict]): The same.
        labels (str | Path, optional): The sources' spreadsheet.
        label_field (str, optional): The field with the points' labels.
        class_map (str | Path, optional): The file of new class names.
        checking (bool): Look at all splits together, and allow no labels.
        **options: Further arguments of ``Domain``, to read them with.
    """
    splits = ('all', ) if checking else ('train', 'val', 'test')

    def load(domain: dict, split: str = splits[0]) -> Domain:
        return Domain(split=split, skip_bad=True, **options | domain)

    domains = [*sources, *targets]
    for domain in domains if label_field else ():
        domain['label_field'] = label_field
    for source in sources:
        if labels:
            source['labels'] = os.path.abspath(os.path.expanduser(labels))
        elif len(found := load(source)) and not found.classes:
            hints = _hints(found)
            if not hints and not label_field and _is_named_by_class(
                    found, map(load, targets)):
                source['by_name'] = True
                note(f'as a source, each file of {found.name} is a class.')
            elif not checking:
                raise DataError(' '.join([
                    f'{found.name} has no labels.', *hints,
                    'A source needs a folder or a file for each class, a '
                    'table of --labels, or labels in its files.']))
            elif hints:
                note(' '.join([f'{found.name} has no labels.', *hints]))
    if class_map:
        roles = ['source'] * len(sources) + ['target'] * len(targets)
        names = [domain['name'] for domain in domains]
        maps = renames_for(class_map, list(zip(roles, names, strict=True)))
        present: set[str] = set()
        for domain, renames in zip(domains, maps, strict=True):
            for split in splits if renames else ():
                present.update(map(name_key, load(domain, split).classes))
            if renames:
                domain['class_map'] = list(renames.items())
        _check_class_map(class_map, maps, present)


def _check_class_map(path: str | Path, maps: Sequence[dict[str, str]],
                     present: set[str]) -> None:
    """Refuse a map that is written backwards, and point out misspellings."""
    absent = {old: new for renames in maps for old, new in renames.items()
              if old not in present}
    matched = {old for renames in maps for old in renames} & present
    for old, new in absent.items():
        if old == IGNORE or (not matched and name_key(new) in present):
            raise DataError(
                f'{path}: would rename {old!r} to {new!r}, but no domain has '
                f'that class. Put the new name first, as in `{old}: [{new}]`.')
    # A list of a data set's ids usually has some that a sample lacks.
    if unknown := [old for old in absent if not old.isdecimal()]:
        note(f'{path} names classes that no domain has: {", ".join(unknown)}.')


def refuse_nested_sources(source: Domain, target: Domain,
                          **options: Any) -> None:
    """Refuse a source whose class folders are domains of their own."""
    if not target.classes or source.task.labels_points:
        return
    matched = _shared(source.classes, target.classes)
    folders = {source.folder / file.label for file in source.files
               if file.label and file.label in source.classes
               and file.label not in matched}
    for folder in sorted(filter(Path.is_dir, folders))[:2]:
        inner = Domain(str(folder), 'train', skip_bad=True, **options)
        shared = _shared(inner.classes or (f.path.stem for f in inner.files
                                           if not f.path.stem.isdecimal()),
                         target.classes)
        # Beside classes that fit, one name in common may be chance.
        if len(shared) > bool(matched):
            raise DataError(
                f'{source.name} would train the classes '
                f'{", ".join(source.classes)}, but {folder.name} has the '
                f"target's classes inside it ({', '.join(shared[:5])}). Give "
                f'such a folder as the source, as in `mmdas adapt {folder} '
                f'{target.name}`.')
