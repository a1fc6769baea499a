"""Give every measurement a process of its own."""
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import Any

_WORKER = f'{__package__}.worker'


def _call(name: str, *args: Any) -> Any:
    return getattr(import_module(_WORKER), name)(*args)


class FreshProcesses:
    """Call functions of ``worker.py``, each time in a new process.

    Args:
        method (str): ``'forkserver'`` forks them from a process that has
            only imported the libraries, which saves seconds each time;
            ``'spawn'`` starts them from nothing.
    """

    def __init__(self, method: str) -> None:
        # Otherwise asking for a GPU starts CUDA, which survives no fork.
        os.environ['PYTORCH_NVML_BASED_CUDA_CHECK'] = '1'
        # The fork server is not handed `sys.path`.
        tools = Path(__file__).resolve().parents[1]
        paths = [str(tools), os.environ.get('PYTHONPATH')]
        os.environ['PYTHONPATH'] = os.pathsep.join(filter(None, paths))
        self.context = multiprocessing.get_context(method)
        self.context.set_forkserver_preload([_WORKER])

    def call(self, name: str, *args: Any) -> Any:
        """Return what the function returns, or raise what it raises."""
        with ProcessPoolExecutor(1, self.context) as pool:
            return pool.submit(_call, name, *args).result()
