"""Remember which files a prediction has finished, so that it can continue."""
import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..datasets.cache import stamp
from ..files import RECEIPTS, atomic
from ..version import __version__


class Outcome(NamedTuple):
    """What came of one file: its answers' number and rows, and its faults."""
    clouds: int
    rows: list
    problems: list[str]


def once(work: Callable[[], Outcome], job: object, path: Path,
         places: Sequence[Path]) -> Outcome:
    """Predict a file into some places, unless that has been done.

    It has, if the ``job`` is the same, and none of the files has changed.
    """
    record = places[0].parent / RECEIPTS / f'{places[0].name}.done'

    def state() -> str:
        return ascii(
            [__version__, job,
             str(path), *map(stamp, [path, *places])])

    with suppress(OSError, ValueError):
        was, outcome = json.loads(record.read_bytes())
        if was == state():
            return Outcome(*outcome)
    if not (outcome := work()).problems:
        with atomic(record) as partial:
            partial.write_text(json.dumps([state(), outcome]))
    return outcome
