"""Time what users wait for outside the training step; print a Markdown table.

All inputs are made up on the spot, in a temporary folder with its own cache.
"""
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch

from mmdas import apis
from mmdas.datasets import Domain, synthetic
from mmdas.engine import Evidence, GraphSelector
from mmdas.engine.runner import keep_freed_memory
from mmdas.models import AdapterDGCNN, TaskModel

MMDAS = str(Path(sys.executable).with_name('mmdas'))
LIBRARIES = 'import numba, mmdet3d.registry, mmengine.runner'


def seconds(work: Callable, repeats: int = 1) -> float:
    """Give the median time of some calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def command(*words: object, repeats: int = 1) -> float:
    """Time a whole process."""
    return seconds(
        lambda: subprocess.run(list(map(str, words)), check=True,
                               capture_output=True), repeats)


def row(work: str, result: float | str) -> None:
    """Print a line of the table; a number is in seconds."""
    if isinstance(result, float):
        result = (f'{result:.2f} s'
                  if result > 0.1 else f'{result * 1e3:.1f} ms')
    print(f'| {work} | {result} |', flush=True)


def commands(folder: Path) -> None:
    """Time each command, and the inferencer, with a full-size model."""
    cad, scans = synthetic.write_demo_task(folder / 'task', 6, 2048)
    run, rng = folder / 'run', np.random.default_rng(0)
    command(MMDAS, 'adapt', cad, scans, '--preset', 'full', '--epochs', 2,
            '--work-dir', run, '--cfg-options',
            'train_dataloader.sampler.clouds_per_epoch=18')
    np.save(one := folder / 'one.npy', cloud := rng.normal(size=(2048, 3)))
    model = run / 'model.pth'
    row('`mmdas --help`', command(MMDAS, '--help', repeats=5))
    row('Importing torch, Numba, MMEngine and mmdet3d alone',
        command(sys.executable, '-c', LIBRARIES, repeats=3))
    row('`mmdas predict`, one file',
        command(MMDAS, 'predict', model, one, '--out', folder / 'one.csv',
                repeats=3))
    row('`mmdas export`', command(MMDAS, 'export', model))
    row('`mmdas test`, 36 clouds',
        command(MMDAS, 'test', run / 'config.py', model))
    inferencer = apis.CloudInferencer(model)
    row('A loaded inferencer, 2,048 points',
        seconds(lambda: inferencer(cloud), 51))
    large = rng.normal(size=(5_000_000, 3))
    row('A loaded inferencer, 5 million points',
        seconds(lambda: inferencer(large)))


def loading(folder: Path) -> None:
    """Time the first and the second load of folders of small files."""
    rng = np.random.default_rng(0)
    for count in (100, 10_000, 100_000):
        domain = folder / str(count)
        for label in range(10):
            (domain / str(label)).mkdir(parents=True)
        for i in range(count):
            np.save(domain / f'{i % 10}/{i}.npy', rng.random((300, 3), 'f'))
        first, second = (
            seconds(lambda d=domain: Domain(str(d), 'train', num_points=128))
            for _ in range(2))
        row(f'Loading {count:,} NPY files of 300 points: first, second time',
            f'{first:.2f} s, {second:.2f} s')


def sizes(folder: Path) -> None:
    """Time the full backbone's training step at other sizes."""
    keep_freed_memory()
    for batch, points, k in ((64, 128, 10), (1, 1024, 20), (2, 4096, 40),
                             (2, 16_384, 20), (64, 1024, 20)):
        backbone = AdapterDGCNN(num_samples=k, adapter_channels=0,
                                with_fa_points=False)
        clouds = torch.randn(batch, points, 3)

        def step(model: Callable = backbone, x: object = clouds) -> None:
            model(x)['global_feat'].sum().backward()

        time_taken = seconds(step, 3)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        row(f'Backbone step, {batch} × {points:,} points, k = {k}',
            f'{time_taken * 1e3:,.0f} ms; the process has peaked at '
            f'{peak:.1f} GB')


def share(folder: Path) -> None:
    """Time whole runs, and the part of each that is the model's step."""
    cad, scans = synthetic.write_demo_task(folder / 'share', 250)
    spent, step = [], TaskModel.train_step

    def timed_step(*args: object, **kwargs: object) -> dict:
        start = time.perf_counter()
        losses = step(*args, **kwargs)
        spent.append(time.perf_counter() - start)
        return losses

    TaskModel.train_step = timed_step  # type: ignore[method-assign]
    for method, preset, epochs in (('das', 'small', None),
                                   ('das-plus', 'small', None),
                                   ('das', 'full', 2),
                                   ('das-plus', 'full', 2)):
        spent.clear()
        total = seconds(partial(
            apis.adapt, cad, scans, folder / f'{method}-{preset}',
            method=method, preset=preset, epochs=epochs,
            cfg_options={'train_dataloader.sampler.clouds_per_epoch': 360}))
        row(f'`adapt`, {method}, {preset} preset, {len(spent):,} steps',
            f'{total:.0f} s, {sum(spent) / total:.0%} in the step')


def graph(folder: Path) -> None:
    """Time DAS+'s selector on ten classes, with full-size features."""
    for count in (1_500, 15_000, 100_000):
        evidence = Evidence(torch.randn(count, 10).softmax(1),
                            features=torch.randn(count, 1024))
        row(f'`GraphSelector`, {count:,} clouds',
            seconds(partial(GraphSelector(), evidence)))


def main() -> None:
    """Run the chosen groups."""
    groups = {group.__name__: group
              for group in (sizes, commands, loading, share, graph)}
    parser = ArgumentParser(description=__doc__)
    parser.add_argument('--only', nargs='+', choices=groups, default=groups)
    names = parser.parse_args().only
    print('| Work | Time |\n|---|---|')
    with tempfile.TemporaryDirectory() as folder:
        os.environ['MMDAS_CACHE'] = f'{folder}/cache'
        for name in names:
            groups[name](Path(folder))


if __name__ == '__main__':
    main()
