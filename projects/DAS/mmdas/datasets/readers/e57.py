"""E57 files."""
from pathlib import Path

import numpy as np

from .columns import from_columns
from .contents import Contents
from .formats import register_format, require
from .limits import check_count

_NAMES = dict(cartesianX='x', cartesianY='y', cartesianZ='z', colorRed='red',
              colorGreen='green', colorBlue='blue', intensity='intensity')


@register_format('.e57')
def read_e57(path: Path) -> Contents:
    """Read the valid points of all scans, each placed by its pose."""
    require('pye57', 'e57')
    import pye57

    with pye57.E57(str(path)) as file:
        counts = [file.get_header(i).point_count
                  for i in range(file.scan_count)]
        check_count(sum(counts))
        scans = [file.read_scan(i, intensity=True, colors=True,
                                ignore_missing_fields=True)
                 for i in np.flatnonzero(counts).tolist()]
    if not scans:
        return Contents([])
    return Contents([from_columns({
        name: np.concatenate([scan[key] for scan in scans])
        for key, name in _NAMES.items() if all(key in scan for scan in scans)
    })], unit='m')
