"""What every reader returns."""
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass
class Contents:
    """The clouds of one file.

    Attributes:
        clouds (Sequence[np.ndarray]): Each (n, 3), float32 or float64, in
            the file's units and axes. NaN and all-zero rows are kept.
        labels (Sequence[int] | Sequence[np.ndarray] | None): One integer,
            or one (n,) int64 array, for each cloud.
        classes (tuple[str, ...] | None): Class names in label order.
        collection (bool): Whether the file is a stack of clouds.
    """

    clouds: Sequence[np.ndarray]
    labels: Sequence[int] | Sequence[np.ndarray] | None = None
    classes: tuple[str, ...] | None = None
    collection: bool = False
