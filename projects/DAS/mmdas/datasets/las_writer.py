"""Write a LAS or LAZ file again, part by part, with fields changed."""
import copy
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from .readers.fields import plain_name
from .readers.las import CLASSES, las_chunks


def highest_class(path: Path) -> int:
    """Give the highest code that a file's classification can hold."""
    import laspy

    with laspy.open(path) as reader:
        return int(reader.header.point_format.dimension_by_name(CLASSES).max)


def _widened(header: Any, fields: dict[str, np.ndarray],
             rename: Callable) -> tuple[Any, dict[str, str]]:
    """Give a header with room for new fields, and the new names of the old
    fields that they would hide."""
    import laspy

    header, form = copy.deepcopy(header), header.point_format
    # The index of a cloud-optimised file would no longer fit its chunks.
    for records in filter(None, (header.vlrs, header.evlrs)):
        records[:] = [x for x in records if x.user_id != 'copc']
    new = {name: x.dtype for name, x in fields.items() if name != CLASSES}
    old = list(form.extra_dimension_names)
    moved = {name: rename(name, old, new) for name in old
             if plain_name(name) in new}
    if moved:
        header.remove_extra_dims(moved)
    header.add_extra_dims([
        *(laspy.ExtraBytesParams(kept, x.dtype, x.description, x.offsets,
                                 x.scales) for name, kept in moved.items()
          for x in [form.dimension_by_name(name)]),
        *map(laspy.ExtraBytesParams, new, new.values())])
    return header, moved


def rewrite_las(path: Path, out: Path, fields: dict[str, np.ndarray],
                rename: Callable) -> None:
    """Copy a file that has been read once, and so is known to be sound.

    Args:
        path (Path): The file.
        out (Path): The copy.
        fields (dict): New values for every point. A point without a class
            gets the classification 0, or keeps its own if it is withheld.
        rename (Callable): Names an old field anew, given the old and the new.
    """
    import laspy

    with laspy.open(path) as reader, open(out, 'wb+') as stream:
        header, moved = _widened(reader.header, fields, rename)
        with laspy.LasWriter(stream, header, header.are_points_compressed,
                             closefd=False) as writer:
            for old in las_chunks(reader):
                rows = slice(reader.points_read - len(old), reader.points_read)
                new = laspy.ScaleAwarePointRecord.zeros(
                    len(old), header=header)
                for name in old.array.dtype.names:
                    new.array[moved.get(name, name)] = old.array[name]
                for name, values in fields.items():
                    new[name] = values[rows] if name != CLASSES else np.where(
                        old.withheld, old[name], values[rows].clip(0))
                writer.write_points(new)
            if header.evlrs:
                writer.write_evlrs(header.evlrs)
