"""Time this checkout against another, and print a Markdown table.

Each piece of work runs in a fresh process of either Python, with an empty
cache of clouds. Run both once before, so that their kernels are compiled.
"""
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from stress_domains import SIX

Figures = dict[str, float]


def _timed(work: Callable, times: list[float]) -> Callable:

    def call(*args: object, **kwargs: object) -> object:
        start = time.perf_counter()
        result = work(*args, **kwargs)
        times.append(time.perf_counter() - start)
        return result

    return call


def _peak() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def _steps(repeats: int, shape: tuple[int, ...], **network: Any) -> float:
    import torch

    from mmdas.engine.runner import keep_freed_memory
    from mmdas.models import AdapterDGCNN

    keep_freed_memory()
    backbone = AdapterDGCNN(adapter_channels=0, with_fa_points=False,
                            **network)
    streams = torch.rand(*shape, 3)
    times: list[float] = []
    step = _timed(lambda: torch.cat([
        backbone(x)['global_feat'] for x in streams]).sum().backward(), times)
    for _ in range(repeats + 2):
        step()
    return statistics.median(times[2:]) * 1e3


def small(args: Namespace) -> Figures:
    """The small preset's four-layer backbone."""
    return {'Small backbone, two streams of 18 × 128 points, ms': _steps(
        41, (2, 18, 128), num_samples=12, fa_channels=[256],
        gf_channels=[[32], [32], [64], [64]])}


def tnet(args: Namespace) -> Figures:
    """The published backbone, with its two-layer EdgeConv."""
    return {'Full-size backbone with the T-Net, 18 × 1,024 points, ms':
            _steps(5, (1, 18, 1024), t_net=True), '… peak memory, GB': _peak()}


def adapt(args: Namespace) -> Figures:
    """The default, from two folders to a model and its report."""
    start = time.perf_counter()
    from mmdas import apis
    from mmdas.models import TaskModel

    steps: list[float] = []
    TaskModel.train_step = _timed(TaskModel.train_step, steps)
    result = apis.adapt(
        args.objects / 'modelnet', args.objects / 'scan',
        tempfile.mkdtemp(dir=args.folder), classes=list(SIX), source_up='z',
        target_up='z')
    error = 100 - result['metrics']['accuracy/top1']
    return {'A default `adapt`, modelnet→scan, s': time.perf_counter() - start,
            '… its error on `test`, %': error,
            '… its step on two streams, ms':
            statistics.median(steps[-500:]) * 1e3}


def files(args: Namespace) -> Figures:
    """The first load of many small files."""
    from mmdas.datasets import Domain

    rng = np.random.default_rng(0)
    times: list[float] = []
    if not (folder := args.folder / 'files').exists():
        for i in range(args.files):
            (folder / str(i % 10)).mkdir(parents=True, exist_ok=True)
            np.save(folder / f'{i % 10}/{i}.npy', rng.random((300, 3), 'f'))
    _timed(Domain, times)(str(folder), 'train', num_points=128)
    return {f'First load of {args.files:,} small files, s': times[0]}


def predict(args: Namespace) -> Figures:
    """One huge cloud, with a model that both versions open."""
    from mmdas import apis

    model = Path(__file__).parents[1] / 'tests/fixtures/format-1/model.pth'
    if not (path := args.folder / 'huge.npy').exists():
        np.save(path, np.random.default_rng(0).random((20_000_000, 3), 'f'))
    times: list[float] = []
    _timed(apis.CloudInferencer(model), times)(path)
    return {'Predicting 20 million points, s': times[0],
            '… peak memory of that, GB': _peak()}


def main() -> None:
    """Run each piece of work on either side."""
    works = {x.__name__: x for x in (adapt, small, tnet, files, predict)}
    parser = ArgumentParser(description=__doc__)
    add = parser.add_argument
    add('python', help="the other checkout's Python")
    add('objects', type=Path, help='the folder of modelnet and scan')
    add('--only', nargs='+', choices=works, default=works)
    add('--files', type=int, default=100_000)
    add('--folder', type=Path, help=SUPPRESS)
    args = parser.parse_args()
    if args.folder:
        print('\n' + json.dumps(works[args.only[0]](args)))
        return
    print('| Work | The other | This | Ratio |\n|---|--:|--:|--:|')
    with tempfile.TemporaryDirectory() as folder:
        for name in args.only:
            theirs, ours = (json.loads(subprocess.check_output(
                [python, __file__, *sys.argv[1:], '--only', name, '--folder',
                 folder], env=os.environ | dict(MMDAS_CACHE=tempfile.mkdtemp(
                     dir=folder))).splitlines()[-1])
                for python in (args.python, sys.executable))
            for title, value in ours.items():
                print(f'| {title} | {theirs[title]:.4g} | {value:.4g} | '
                      f'{theirs[title] / value:.2f}× |', flush=True)


if __name__ == '__main__':
    main()
