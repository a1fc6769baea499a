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
from itertools import product
from pathlib import Path

import numpy as np
import torch
from mmdet3d.registry import MODELS

from mmdas import apis
from mmdas.apis.inputs import clouds_of
from mmdas.apis.pairs import pair_config
from mmdas.datasets import synthetic
from mmdas.datasets.cloud import Cloud
from mmdas.datasets.scanner import VirtualScanner
from mmdas.engine import Evidence, GraphSelector, build_config
from mmdas.engine.config import BACKBONES
from mmdas.engine.config_files import CONFIGS, PRESETS
from mmdas.engine.runner import keep_freed_memory
from mmdas.engine.stages import parse_stages
from mmdas.models import AdapterDGCNN, View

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
    cloud = next(clouds_of(scans, None, [])).xyz
    command(MMDAS, 'adapt', cad, scans, '--preset', 'full', '--epochs', 2,
            '--work-dir', run, '--cfg-options',
            'train_dataloader.sampler.clouds_per_epoch=18')
    np.save(one := folder / 'one.npy', cloud)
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
    row(f'A loaded inferencer, {len(cloud):,} points',
        seconds(lambda: inferencer(cloud), 51))
    large = rng.normal(rng.choice(cloud, 5_000_000), cloud.std(0) / 100)
    row('A loaded inferencer, 5 million points',
        seconds(lambda: inferencer(large)))


def features(folder: Path) -> None:
    """Time the plan, the scanner, `ask` and `score`, on few and many clouds,
    through the command and through Python."""
    for per_class in (20, 600):
        root, size = folder / str(per_class), f'{6 * per_class:,} clouds'
        cad, scans = synthetic.write_demo_task(root, per_class)
        row(f'Reading, profile and plan, 2 × {size}',
            seconds(partial(pair_config, cad, scans, preset='small')))
        command(MMDAS, 'adapt', cad, scans, '--epochs', 1, '--work-dir',
                run := root / 'run')
        calls: list[tuple[str, list, Callable]] = [
            ('ask', [run, '--out', root / 'a.csv'],
             partial(apis.ask, run, out=root / 'b.csv')),
            ('score', [run / 'model.pth', scans],
             partial(apis.score, run / 'model.pth', scans)),
        ]
        for name, words, call in calls:
            row(f'`{name}`, {size}: command, Python',
                f'{command(MMDAS, name, *words):.1f} s, {seconds(call):.1f} s')
    rng = np.random.default_rng(0)
    inferencer = apis.CloudInferencer(run / 'model.pth', split=True)
    for count in (20_000, 2_000_000):
        table = rng.random((count, 3)) * [1, 1, 0.001]
        boxes = (table[:, :2] * 3 % 1 < 0.3).all(1)
        table[boxes, 2] = rng.random(boxes.sum()) / 10
        np.save(path := folder / 'table.npy', table)
        whole = command(MMDAS, 'predict', run / 'model.pth', path, '--split',
                        '--out', folder / f'{count}.csv')
        row(f'`--split`, nine objects in {count:,} points: command, Python',
            f'{whole:.1f} s, {seconds(partial(inferencer, table)):.1f} s')
    scanner = VirtualScanner('resting', (30, 90), 0.5, [500, 2000], noise=0.02)
    for count in (1024, 16_384):
        ball = rng.normal(size=(count, 3)).astype(np.float32)
        cloud = Cloud(ball / np.linalg.norm(ball, axis=1, keepdims=True))
        row(f'A virtual scan of {count:,} points',
            seconds(partial(scanner, cloud, rng), 51))


def backbones(folder: Path) -> None:
    """Time the default's step on two streams of 18, with each backbone."""
    keep_freed_memory()
    for name, preset in product(BACKBONES, PRESETS):
        cfg = build_config(CONFIGS / 'das/pointda_m2s.py', 'das-plus', preset,
                           backbone=name)
        model, stage = MODELS.build(cfg.model), parse_stages(cfg.stages)[-1]
        stage.freeze(model)
        points = cfg.train_dataloader.dataset.num_points
        views = {stream: View(torch.rand(18, points, 3), torch.arange(18) % 10)
                 for stream in model.set_objectives(stage.objectives, False)}
        row(f"DAS+'s step with `{name}`, {preset} preset", seconds(
            lambda m=model, x=views: m.parse_losses(m.loss(x))[0].backward(),
            3))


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
              for group in (sizes, commands, features, backbones, graph)}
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
