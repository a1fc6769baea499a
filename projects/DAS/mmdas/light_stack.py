"""Let mmdet3d run beside mmcv-lite, which has no compiled ops."""
import pkgutil
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import NoReturn


class _MissingOps(ModuleType):
    """Stands in for ``mmcv._ext``: every op exists, and fails when called."""

    def __getattr__(self, name: str) -> Callable[..., NoReturn]:
        if name.startswith('__'):
            raise AttributeError(name)

        def op(*args: object, **kwargs: object) -> NoReturn:
            raise RuntimeError(
                f'The op `{name}` needs compiled mmcv, and mmcv-lite is '
                'installed. MMDAS itself uses no such op; for this model, '
                'install mmcv 2.1 in place of mmcv-lite.')

        return op


def allow_mmcv_lite() -> None:
    """Put a placeholder where ``mmcv._ext`` would be, if it is absent."""
    if find_spec('mmcv') is None:
        raise ImportError(
            'MMDAS needs mmcv, which is not installed. Run `pip install '
            'mmcv-lite==2.1.0` (the `lite` extra; nothing is compiled), or '
            'install full mmcv 2.1.')
    try:
        import cv2  # noqa: F401
    except ImportError as error:
        raise ImportError(
            f'OpenMMLab needs OpenCV, which does not import: {error}. On a '
            'server without libGL, run `pip install --force-reinstall '
            '--no-deps opencv-python-headless`.') from error
    # MMEngine and mmcv look for the ops with this, which Python 3.14 lacks.
    vars(pkgutil).setdefault(
        'find_loader', lambda name: getattr(find_spec(name), 'loader', None))
    if find_spec('mmcv._ext') is None:
        placeholder = _MissingOps('mmcv._ext')
        # Without a loader, `mmcv_full_available()` still answers False.
        placeholder.__spec__ = ModuleSpec('mmcv._ext', loader=None)
        sys.modules['mmcv._ext'] = placeholder
