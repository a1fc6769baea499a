"""The account that a command gives of every file that it saw."""
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# A later one of these outranks an earlier one for the same file.
SEEN, IGNORED, READ, DROPPED, REFUSED = range(5)
_WORDS = {READ: 'read', SEEN: 'ignored', IGNORED: 'ignored',
          DROPPED: 'ignored', REFUSED: 'refused'}
_NAMED = 3  # files that are named for each reason


class Ledger:
    """What became of each file, by its absolute path."""

    def __init__(self) -> None:
        self.files: dict[str, tuple[int, str]] = {}

    def __str__(self) -> str:
        groups: dict = {word: defaultdict(list) for word in _WORDS.values()}
        for path, (state, reason) in self.files.items():
            groups[_WORDS[state]][reason].append(os.path.basename(path))
        parts = []
        for word, group in groups.items():
            parts.append(f'{sum(map(len, group.values()))} {word}')
            if group and word != 'read':
                parts[-1] += ' ({})'.format('; '.join(
                    _some(names, reason) for reason, names in group.items()))
        return f'Of {len(self.files)} file(s): {", ".join(parts)}.'


def _some(names: list[str], reason: str) -> str:
    """Name a few files, those with the rarest suffixes first."""
    kinds = defaultdict(list)
    for name in names:
        kinds[os.path.splitext(name)[1].lower()].append(name)
    ranked = sorted((rank, len(kind), name) for kind in kinds.values()
                    for rank, name in enumerate(kind[:_NAMED]))
    shown = [name if name.isprintable() else ascii(name)
             for *_, name in ranked[:_NAMED]]
    more = f' and {len(names) - _NAMED} more' if names[_NAMED:] else ''
    return f'{reason}{": " if reason else ""}{", ".join(shown)}{more}'


_open: list[Ledger] = []


@contextmanager
def keep() -> Iterator[Ledger]:
    """Gather all that is entered, by any thread, while the block runs."""
    _open.append(Ledger())
    try:
        yield _open[-1]
    finally:
        _open.pop()


def enter(path: Path | str, state: int, reason: str = '') -> None:
    """Record what became of a file, if an account is being kept."""
    for book in _open:
        key = os.path.abspath(path)
        if state >= book.files.get(key, (state, ''))[0]:
            book.files[key] = state, reason


def was_refused(path: Path) -> bool:
    """Tell whether the current account has a file as refused already."""
    return any(book.files.get(os.path.abspath(path), (SEEN, ))[0] == REFUSED
               for book in _open[-1:])
