"""Readers that turn point-cloud and mesh files into coordinates."""
from .contents import Contents
from .formats import has_3d_suffix, read_file
from .limits import (
    MAX_COLUMNS,
    MAX_FACES,
    MAX_FILE_BYTES,
    MAX_POINTS,
    MAX_STACK_POINTS,
)

__all__ = [
    'MAX_COLUMNS', 'MAX_FACES', 'MAX_FILE_BYTES', 'MAX_POINTS',
    'MAX_STACK_POINTS', 'Contents', 'has_3d_suffix', 'read_file'
]
