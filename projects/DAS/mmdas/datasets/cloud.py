"""The one type of cloud, from the readers to the draw."""
from dataclasses import dataclass, field, replace

import numpy as np


@dataclass
class Cloud:
    """Coordinates, and whatever else is known of each point.

    Attributes:
        xyz (np.ndarray): Shape (n, 3), float32 or float64.
        fields (dict[str, np.ndarray]): Arrays of n rows. Four names have a
            meaning: ``colour`` (n, 3) and ``intensity`` (n,) in the file's
            range, ``normals`` (n, 3), and ``label`` (n,), whole numbers with
            −1 for none. Other fields keep the file's name and type.
        id (str): Its file and, in a stack, its row, as in ``test.h5[12]``.
        unit (str | None): The unit of length, where its file states one.
        origin (np.ndarray | None): Where (0, 0, 0) was, if it was moved.
    """

    xyz: np.ndarray
    fields: dict[str, np.ndarray] = field(default_factory=dict)
    id: str = ''
    unit: str | None = None
    origin: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.xyz)

    def take(self, rows: np.ndarray | slice) -> 'Cloud':
        """Keep some of the points, each with its fields."""
        if isinstance(rows, slice):
            rows = np.arange(*rows.indices(len(self)))
        elif rows.dtype == bool:
            rows = np.arange(len(self))[rows]
        # On narrow arrays, `take` is several times as fast as indexing.
        return replace(
            self, xyz=self.xyz.take(rows, 0),
            fields={name: x.take(rows, 0) for name, x in self.fields.items()})
