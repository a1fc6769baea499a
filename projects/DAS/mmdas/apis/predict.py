"""Predict files, and write the answers to disk."""
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ..datasets.domain import describe_problems
from ..datasets.folders import list_files
from ..errors import DataError, MMDASError
from ..files import atomic
from .checks import note
from .inferencer import CloudInferencer
from .table import COLUMNS, write_table

_PLY_MARK = 'labelled by mmdas'


def _refuse_foreign(path: Path, mark: str) -> None:
    """Allow replacing only what an earlier prediction wrote."""
    if path.is_dir():
        raise MMDASError(f'{path} is a folder. Give --out a file name.')
    if path.exists():
        with open(path, 'rb') as file:
            start = file.read(256)
        if start and mark.encode() not in start:
            raise MMDASError(f'{path} exists and holds something other than '
                             'predictions. Give another --out.')


def _write_ply(path: Path, xyz: np.ndarray, fields: dict,
               classes: Sequence[str]) -> None:
    from plyfile import PlyData, PlyElement

    vertices = np.rec.fromarrays(  # type: ignore[call-overload]
        [*xyz.T.astype(np.float64), *fields['colour'].T, fields['label'],
         fields['confidence']], names='x,y,z,red,green,blue,label,confidence')
    legend = [f'label {i}: {name!a}' for i, name in enumerate(classes)]
    _refuse_foreign(path, _PLY_MARK)
    with atomic(path) as partial:
        PlyData([PlyElement.describe(vertices, 'vertex')],
                comments=[_PLY_MARK, *legend]).write(str(partial))


def predict_files(inferencer: CloudInferencer,
                  paths: Sequence[Path],
                  out: Path,
                  min_confidence: float = 0.0,
                  skip_bad: bool = False) -> int:
    """Write ``file,label,confidence`` for files and folders.

    A segmentor gives one row for each part that it finds, and writes each
    cloud as a PLY into a folder named like ``out`` without its suffix.

    Returns:
        int: The number of clouds.
    """
    if out.suffix.lower() != '.csv':
        raise MMDASError(f'--out {out} must end in .csv.')
    _refuse_foreign(out, ','.join(COLUMNS))
    own = os.path.abspath(out)
    files = [f for f in list_files(paths) if os.path.abspath(f) != own]
    root = os.path.commonpath(
        [os.path.abspath(f.parent) for f in files or [out]])
    problems: list[str] = []
    rows, count = [], 0
    for prediction in tqdm(inferencer.stream(files, problems, min_confidence),
                           'Predicting', unit='cloud', leave=False, delay=1,
                           disable=None):
        count += 1
        task, classes = inferencer.task, inferencer.classes
        rows += task.rows(prediction, classes)
        if fields := task.point_fields(prediction, classes):
            name = os.path.relpath(prediction['file'], root)
            _write_ply(out.with_suffix('') / f'{name}.ply',
                       prediction['points'], fields, classes)
    if problems and not skip_bad:
        raise DataError(describe_problems(problems))
    for problem in problems:
        note(f'left out {problem}')
    write_table(out, rows)
    return count
