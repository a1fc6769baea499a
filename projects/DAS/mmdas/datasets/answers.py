"""A user's answers about target clouds, or about small regions of them."""
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import DataError
from .class_map import name_key
from .domain import Domain
from .preprocess import UNITS, UP_AXES
from .sheets import read_rows

#: The columns that place a region, in its file's coordinates.
PLACE = ('x', 'y', 'z', 'radius')
#: In the column ``use``, this keeps an answer out of training.
CHECK = 'check'
_NOT_SURE = ('not sure', 'unsure', 'skip')
_UNKNOWN = ('unknown', 'none of these')


class Answer(NamedTuple):
    """One row of a table of answers.

    Attributes:
        file (str): The cloud, as ``predictions.csv`` names it.
        label (str): Its class or ``unknown``; empty if the user was not sure.
        place (Sequence[float]): ``PLACE``, if it is about a region.
        check (bool): Whether it was drawn at random, to score the model.
    """
    file: str
    label: str
    place: Sequence[float] = ()
    check: bool = False


def read_answers(path: str | Path, names: Sequence[str],
                 regions: bool) -> list[Answer]:
    """Read the rows that have been answered, "not sure" included."""
    answers: dict[tuple, Answer] = {}
    for row in read_rows(path, names):
        if not row.label and not row.cells.get('label'):
            continue
        try:
            place = [float(row.cells[name].replace(',', '.'))
                     for name in PLACE if regions]
        except (KeyError, ValueError):
            raise DataError(
                f'{path}: line {row.line} needs numbers under '
                f'{", ".join(PLACE)}, since points are labelled. Keep the '
                'columns that `mmdas ask` wrote.') from None
        key = name_key(row.label)
        label = ('' if key in _NOT_SURE else
                 _UNKNOWN[0] if key in _UNKNOWN else row.label)
        answer = Answer(row.file, label, place,
                        row.cells.get('use', '').lower() == CHECK)
        other = answers.setdefault((row.file, *place), answer)
        if other.label != label:
            raise DataError(f'{path}: line {row.line} calls {row.file} '
                            f'{label!r}, and an earlier one {other.label!r}. '
                            'Keep one.')
    return list(answers.values())


class Frame(NamedTuple):
    """How a file's coordinates became a cloud's."""
    turn: np.ndarray
    factor: float
    shift: np.ndarray

    @classmethod
    def of(cls, domain: Domain, index: int) -> 'Frame':
        """Find it for a cloud as the store has it."""
        store, row = domain.store, domain.rows[index]
        return cls.of_scene(domain, store.centres[row], store.metres[row]
                            ) if domain.task.tiled else cls(
            np.transpose(UP_AXES[domain.preprocessing['up']]),
            1 / store.radii[row], store.centres[row] / store.radii[row])

    @classmethod
    def of_scene(cls, domain: Domain, origin: np.ndarray,
                 metres: float) -> 'Frame':
        """Find it for a scene, whose file may state the ``metres`` of its
        unit, or NaN."""
        settings = domain.preprocessing
        return cls(np.transpose(UP_AXES[settings['up']]),
                   np.nan_to_num(metres, nan=UNITS[settings['unit']]), origin)

    def place(self, point: np.ndarray, radius: float) -> list[float]:
        """Give the ``PLACE`` of a region of the cloud."""
        return [*((point + self.shift) / self.factor @ self.turn.T).tolist(),
                radius / self.factor]

    def inside(self, xyz: np.ndarray, place: Sequence[float]) -> np.ndarray:
        """Find the rows of the cloud (n, 3) that lie in a place."""
        centre = np.array(place[:3]) @ self.turn * self.factor - self.shift
        radius = place[3] * self.factor
        rows = np.flatnonzero(np.abs(xyz[:, 0] - np.float32(centre[0]))
                              <= radius)
        return rows[np.linalg.norm(xyz[rows] - centre, axis=1) <= radius]


def locate(domain: Domain, answers: Sequence[Sequence]
           ) -> Iterator[tuple[int, Answer, np.ndarray]]:
    """Yield each cloud that an answer is about, with the stored rows."""
    by_file: dict[str, list[Answer]] = {}
    for answer in answers:
        by_file.setdefault(answer[0], []).append(Answer(*answer))
    for index in range(len(domain) if by_file else 0):
        for answer in by_file.get(domain.cloud_name(index), ()):
            xyz = domain.store.column('xyz', domain.rows[index])
            rows = (Frame.of(domain, index).inside(xyz, answer.place)
                    if answer.place else np.arange(len(xyz)))
            if len(rows):
                yield index, answer, rows
