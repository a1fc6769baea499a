"""Compile functions with Numba."""
from collections.abc import Callable
from typing import Any

import numba


def njit(function: Callable, **options: Any) -> Callable:
    """Compile a function at its first call, to run without the GIL.

    The machine code is kept on disk if Numba has a folder that it may write.

    Args:
        function (Callable): A function that Numba can compile.
        **options: Arguments of ``numba.njit``.
    """
    try:
        return numba.njit(function, cache=True, nogil=True, **options)
    except RuntimeError:  # Both the install and the home are read-only.
        return numba.njit(function, nogil=True, **options)
