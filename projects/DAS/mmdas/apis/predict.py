"""Predict files, and write the answers to disk."""
import os
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ..datasets import ledger
from ..datasets.domain import describe_problems
from ..datasets.folders import list_files
from ..datasets.readers import Contents, has_3d_suffix
from ..datasets.writers import Labelled, Writer, own_format, points_only
from ..errors import DataError, MMDASError
from ..files import check_replaceable, output
from .checks import note
from .inferencer import CloudInferencer
from .inputs import read_named
from .table import write_table


def _overlaps(folder: Path, paths: Sequence[Path]) -> bool:
    """Tell whether what is written to a folder would be an input next time."""
    real = folder.resolve()
    return any(real.is_relative_to(path.resolve()) if path.is_dir() else
               real == path.resolve().parent for path in paths)


def _places(out: Path, paths: Sequence[Path],
            labels_points: bool) -> tuple[Path, Path | None]:
    """Choose the table, and the folder for labelled files if there is one."""
    if out.suffix.lower() != '.csv':
        if not out.is_dir() and (out.exists() or has_3d_suffix(out.name)
                                 or out.suffix in ('.json', '.xlsx')):
            raise MMDASError(f'--out {out} must end in .csv, or be a folder.')
        if _overlaps(out, paths):
            raise MMDASError(
                f'--out {out} would put labelled files among the inputs, to '
                'be read again next time. Give a folder outside them.')
        return out / 'predictions.csv', out
    folder = out.with_suffix('')
    if labels_points and _overlaps(folder, paths):
        note(f'{folder} lies among the inputs, so only the table is written. '
             '--out FOLDER gives each file back with its labels.')
        return out, None
    return out, folder if labels_points else None


def _labelled(path: Path, contents: Contents, answers: list[dict],
              inferencer: CloudInferencer) -> Labelled:
    """Line the answers up with the clouds, of which some may have none."""
    by_id = {answer['file']: answer for answer in answers}
    labels, confidences = zip(*(
        inferencer.task.saved(by_id.get(cloud.id), len(cloud),
                              inferencer.classes)
        for cloud in contents.clouds), strict=True)
    return Labelled(path, contents, inferencer.classes, np.concatenate(labels),
                    np.concatenate(confidences))


def _outputs(files: Sequence[Path], folder: Path, table: Path,
             same_format: bool) -> dict[Path, dict[Path, Writer]]:
    """Plan what each file is written as, and make sure that it may be."""
    root = os.path.commonpath([os.path.abspath(f.parent) for f in files])
    plan = own_format if same_format else points_only
    outputs = {file: plan(file, folder / os.path.relpath(file, root))
               for file in files}
    owners = {table: 'the table'}
    for file, writers in outputs.items():
        check_replaceable(*writers)
        for path in writers:
            if (other := owners.setdefault(path, str(file))) != str(file):
                raise MMDASError(f'{other} and {file} would both be written '
                                 f'as {path}. Rename that file.')
    return outputs


def predict_files(inferencer: CloudInferencer,
                  paths: Sequence[Path],
                  out: Path,
                  min_confidence: float = 0.0,
                  skip_bad: bool = False) -> tuple[int, list[Path]]:
    """Write ``file,label,confidence`` for files and folders.

    An ``out`` that does not end in ``.csv`` is a folder, which gets the table
    and each file with its labels. Beside a table, labelled points are written
    as PLY, into a folder that is named like it.

    Returns:
        tuple: The number of clouds, and the table and folder written.
    """
    table, folder = _places(out, paths, inferencer.task.labels_points)
    check_replaceable(table)
    files = list({os.path.abspath(f): f for f in list_files(paths)
                  if f.resolve() != table.resolve()}.values())
    outputs = (_outputs(files, folder, table, folder == out)
               if folder and files else {})
    problems: list[str] = []
    rows, count, check = [], 0, inferencer.mismatch_check()
    for path in tqdm(files, 'Predicting', unit='file', leave=False, delay=1,
                     disable=None):
        contents = read_named(path, inferencer.settings['bin_columns'],
                              problems)
        answers = list(inferencer.stream(contents.clouds if contents else [],
                                         problems, min_confidence, check))
        if not contents or not answers:
            ledger.enter(path, ledger.REFUSED)
            continue
        count += len(answers)
        for answer in answers:
            rows += inferencer.task.rows(answer, inferencer.classes)
        for place, write in outputs.get(path, {}).items():
            with output(place) as partial:
                write(_labelled(path, contents, answers, inferencer), partial)
    if problems and not skip_bad:
        raise DataError(describe_problems(problems))
    for problem in problems:
        note(f'left out {problem}')
    for warning in check.warnings():
        print(f'Warning: {warning}', file=sys.stderr)
    write_table(table, inferencer.task.columns, rows)
    return count, [table, *filter(None, [folder])]
