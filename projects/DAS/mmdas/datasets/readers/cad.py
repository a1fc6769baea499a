"""STEP and IGES models, which OpenCASCADE turns into triangles."""
import subprocess
import sys
import tempfile
from pathlib import Path

from ...errors import DataError, is_out_of_memory
from . import limits
from .contents import Contents
from .formats import register_format, require
from .gltf import read_gltf

# A process of its own can be stopped, and may crash, without ending ours.
_CONVERT = """
import pathlib, sys, cascadio
pathlib.Path(sys.argv[2]).write_bytes(cascadio.load(
    sys.stdin.buffer.read(), sys.argv[1], tol_linear=0.01, tol_relative=True,
    tol_angular=0.2, use_parallel=False))
"""
_EXPORT = 'Export it again, or as STL, from your CAD program.'


@register_format('.step', '.stp', '.iges', '.igs')
def read_cad(path: Path) -> Contents:
    """Sample all the parts of a model, in millimetres."""
    require('cascadio', 'cad')
    with tempfile.TemporaryDirectory() as folder:
        scene = Path(folder, 'scene.glb')
        try:
            done = subprocess.run(
                [sys.executable, '-c', _CONVERT, path.suffix[1:], str(scene)],
                input=path.read_bytes(), capture_output=True, cwd=folder,
                timeout=limits.CAD_SECONDS)
        except subprocess.TimeoutExpired:
            raise DataError(f'takes more than {limits.CAD_SECONDS} seconds to '
                            f'turn into triangles. {_EXPORT}') from None
        if is_out_of_memory(str(done.stderr)):
            raise MemoryError
        if done.returncode or not scene.stat().st_size:
            raise DataError('is damaged, cut short, or holds no surface that '
                            f'OpenCASCADE can read. {_EXPORT}')
        contents = read_gltf(scene)
    # cascadio gives STEP in metres and IGES in millimetres, from any unit.
    contents.clouds[0].xyz *= 1000 if path.suffix[1] in 'sS' else 1
    contents.unit = 'mm'
    return contents
