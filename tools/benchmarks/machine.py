"""The machine: its clock, its memory, its name and its ceiling."""
import contextlib
import ctypes
import gc
import os
import platform
import re
import time
from collections.abc import Callable
from functools import partial
from importlib import metadata
from pathlib import Path

import torch
import torch.nn.functional as F

from mmdas import ops


def timed(function: Callable[[], object], device: str) -> float:
    """Give the seconds that a call takes, with its work on the GPU."""
    wait = torch.cuda.synchronize if device == 'cuda' else lambda: None
    wait()
    start = time.perf_counter()
    function()
    wait()
    return time.perf_counter() - start


def _proc(file: str, field: str) -> str | None:
    """Read a field of a file in /proc, on systems that have it."""
    path = Path('/proc', file)
    text = path.read_text() if path.exists() else ''
    found = re.search(rf'^{field}\s*:\s*(.+)', text, re.MULTILINE)
    return found[1] if found else None


def peak_memory(device: str) -> int | None:
    """Give the most bytes held since :func:`reset_peak_memory`."""
    if device == 'cuda':
        return torch.cuda.max_memory_allocated()
    peak = _proc('self/status', 'VmHWM')
    return int(peak.split()[0]) * 1024 if peak else None


def reset_peak_memory(device: str) -> None:
    """Release what is free, and make the present size the peak."""
    gc.collect()
    if device == 'cuda':
        torch.cuda.reset_peak_memory_stats()
    elif platform.libc_ver()[0] == 'glibc':
        ctypes.CDLL(None).malloc_trim(0)
        with contextlib.suppress(OSError):
            Path('/proc/self/clear_refs').write_text('5')


def ceiling(device: str, dtype: str, rows: int) -> float:
    """Find the best FLOP/s of large products, by either route."""
    rates = []
    widths = (512, 1024, 4096) if device == 'cuda' else (256, 512)
    for width in widths:
        x, weight = torch.randn(
            rows + 2 * width, width, device=device,
            dtype=getattr(torch, dtype)).split([rows, 2 * width])
        for linear in (F.linear, ops.linear):
            product = partial(linear, x, weight)
            seconds = min(timed(product, device) for _ in range(8))
            rates.append(2 * rows * weight.numel() / seconds)
    return max(rates)


def describe(device: str) -> dict[str, str]:
    """Name the hardware and the versions."""
    cpu = _proc('cpuinfo', 'model name') or platform.machine()
    hardware = (f'{cpu}, {torch.get_num_threads()} thread(s) on '
                f'{os.cpu_count()} logical core(s)')
    if device == 'cuda':
        hardware = f'{torch.cuda.get_device_name()}; {hardware}'
    versions = [f'Python {platform.python_version()}']
    for name in ('mmdas', 'torch', 'numba', 'triton', 'torch_geometric'):
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions.append(f'{name} {metadata.version(name)}')
    return dict(hardware=hardware, versions=', '.join(versions))
