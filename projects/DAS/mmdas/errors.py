"""The errors that users can fix, which commands print without a traceback."""


class MMDASError(ValueError):
    """A value, option or file that MMDAS refuses, with the way out."""


class DataError(MMDASError):
    """A data file or folder that is missing, unreadable or ambiguous."""


class OutOfMemory(MMDASError):
    """Too little memory for a file, which ``--skip-bad`` does not excuse."""
