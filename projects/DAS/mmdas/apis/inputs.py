"""Turn what is given for prediction into clouds that know their names."""
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from ..datasets import Cloud, ledger
from ..datasets.folders import list_files
from ..datasets.readers import Contents, read_file
from ..datasets.readers.misreads import blank_markers
from ..errors import DataError

Input = str | Path | np.ndarray | torch.Tensor | Cloud


def read_named(path: Path, bin_columns: int | None,
               problems: list[str]) -> Contents | None:
    """Read a file and name its clouds, or add its fault to ``problems``."""
    try:
        contents = read_file(path, bin_columns)
    except DataError as error:
        problems.append(str(error))
        ledger.enter(path, ledger.REFUSED)
        return None
    ledger.enter(path, ledger.READ)
    for row, cloud in enumerate(contents.clouds):
        cloud.id = f'{path}[{row}]' if contents.collection else str(path)
        cloud.unit = contents.unit
    return contents


def clouds_of(inputs: Input | Sequence[Input], bin_columns: int | None,
              problems: list[str]) -> Iterator[Cloud]:
    """Yield the clouds of files, folders, arrays and clouds, one by one."""
    items = [inputs] if isinstance(inputs, Input) else inputs
    for number, item in enumerate(items):
        if isinstance(item, str | Path):
            for path in list_files([Path(item)]):
                if contents := read_named(path, bin_columns, problems):
                    yield from contents.clouds
            continue
        if isinstance(item, torch.Tensor):
            item = item.detach().cpu().numpy()
        if not isinstance(item, Cloud):
            item = Cloud(np.array(item))
            if item.xyz.ndim in (2, 3) and item.xyz.dtype.kind == 'f':
                blank_markers(item.xyz.reshape(-1, item.xyz.shape[-1])[:, :3])
        yield replace(item, id=item.id or f'array {number}')
