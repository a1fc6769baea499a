"""What every reader returns."""
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..cloud import Cloud


@dataclass
class Contents:
    """The clouds of one file.

    Attributes:
        clouds (Sequence[Cloud]): In the file's units and axes. Each has
            the file's rows; those that it marks as deleted are NaN.
        labels (Sequence[int] | None): The class of each whole cloud.
        classes (tuple[str, ...] | None): The names of these labels, or of
            the points' ``label``, in order.
        collection (bool): Whether the file is a stack of clouds.
        mesh (bool): Whether the points are samples of a mesh's surface.
        unit (str | None): The unit of length, where the file states it.
        inputs (tuple[Path, ...]): The other files and folders that decide
            the contents, whether they exist or not.
    """

    clouds: Sequence[Cloud]
    labels: Sequence[int] | None = None
    classes: tuple[str, ...] | None = None
    collection: bool = False
    mesh: bool = False
    unit: str | None = None
    inputs: tuple[Path, ...] = ()
