"""The errors that users can fix, which commands print without a traceback."""
import re

# LASzip unpacks by writing points to memory.
_NO_MEMORY = re.compile(
    r'out of memory|allocate memory|memory allocation|bad_alloc|MemoryError'
    r'|failed to map segment|start new thread|writing point \d', re.I)


class MMDASError(ValueError):
    """A value, option or file that MMDAS refuses, with the way out."""


class DataError(MMDASError):
    """A data file or folder that is missing, unreadable or ambiguous."""


class OutOfMemory(MMDASError):
    """Too little memory for a file, which ``--skip-bad`` does not excuse."""


def is_out_of_memory(error: Exception | str) -> bool:
    """Recognise it in the words of NumPy, torch, HDF5, pandas and C++."""
    return isinstance(error, MemoryError) or bool(
        _NO_MEMORY.search(str(error)))
