"""What runs in a fresh process: one measurement, or a survey."""
import math
import os
import statistics
from functools import partial

import torch

from mmdas.engine.config_files import CONFIGS, read_config
from mmdas.engine.runner import keep_freed_memory
from mmdas.engine.stages import parse_stages

from . import machine
from .flops import count_flops
from .plan import PUBLISHED, WORKLOADS, Job, Result, Sizes
from .steps import as_graph, build_step, make_batch

# The training parts of PointDA-10's ModelNet and ShapeNet: 8 clouds in 10.
SOURCE_CLOUDS, TARGET_CLOUDS = 3347, 13904


def published_steps() -> dict[str, int]:
    """Count the steps of DAS on M→S, if every target cloud is selected."""
    cfg = read_config(CONFIGS / WORKLOADS['daps'].config)
    first, second = parse_stages(cfg.stages)
    batch = PUBLISHED.batch
    return dict(
        daps=sum(first.circles) * (SOURCE_CLOUDS // batch),
        adapter=sum(second.circles) * (TARGET_CLOUDS // batch),
        inference=len(second.circles) * math.ceil(TARGET_CLOUDS / batch))


def survey(device: str, sizes: Sizes, dtypes: list[str]) -> dict:
    """Describe the machine, and measure its ceiling for each dtype."""
    if device == 'cuda' and not torch.cuda.is_available():
        raise RuntimeError('torch sees no GPU; use --device cpu')
    keep_freed_memory()
    rows = sizes.batch * sizes.points
    rows = rows if device == 'cuda' else min(rows, 4096)
    return dict(
        machine.describe(device),
        ceilings={d: machine.ceiling(device, d, rows) for d in dtypes},
        published_steps=published_steps())


def measure(job: Job) -> Result:
    """Time a job's step, and see how far it raises the peak memory."""
    os.environ['MMDAS_KERNELS'] = 'plain' if job.uses('plain') else 'triton'
    keep_freed_memory()
    sizes, device = job.sizes, job.device
    clouds = (sizes.pair_batch
              if WORKLOADS[job.workload].paired else sizes.batch)
    batch = make_batch(clouds, sizes.points, device)
    tiny = make_batch(2, min(sizes.points, 2 * max(sizes.k, 20)), device)
    on_batch = build_step(job)
    # torch.compile tunes its kernels to the shapes that it first sees.
    on_batch(batch if job.uses('compiled') else tiny)

    machine.reset_peak_memory(device)
    before = machine.peak_memory(device)
    eager = partial(on_batch, batch)
    step = as_graph(eager) if job.uses('graphed') else eager
    for _ in range(4 if device == 'cuda' else 1):  # Ours records its third.
        if not step().isfinite().all():
            raise RuntimeError('the step gives values that are not finite')
    times: list[float] = []
    while not times or len(times) < job.repeats and sum(times) < job.seconds:
        times.append(machine.timed(step, device))
    after = machine.peak_memory(device)

    del step, eager, on_batch
    # A fresh model, because the products in a CUDA graph cannot be counted.
    flops = (count_flops(partial(build_step(job), batch))
             if job.uses('ours') else None)
    return Result(
        job.workload, job.contender, statistics.median(times), len(times),
        memory=after - before if after and before else None,
        flops=flops)
