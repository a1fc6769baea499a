"""Readers that turn point-cloud and mesh files into clouds.

Importing a format's module registers it.
"""
from . import arrays, cad, depth, e57, gltf, las, meshes, pcd, ply, raw, text
from .contents import Contents
from .formats import has_3d_suffix, read_file, register_format
from .limits import (
    CAD_SECONDS,
    MAX_COLUMNS,
    MAX_FACES,
    MAX_FILE_BYTES,
    MAX_POINTS,
    MAX_STACK_POINTS,
)

__all__ = [
    'CAD_SECONDS', 'MAX_COLUMNS', 'MAX_FACES', 'MAX_FILE_BYTES', 'MAX_POINTS',
    'MAX_STACK_POINTS', 'Contents', 'arrays', 'cad', 'depth', 'e57', 'gltf',
    'has_3d_suffix', 'las', 'meshes', 'pcd', 'ply', 'raw', 'read_file',
    'register_format', 'text'
]
