"""Build a job's model and its step."""
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from mmdet3d.registry import MODELS
from mmengine.config import Config
from mmengine.registry import init_default_scope
from torch import Tensor

from mmdas.engine import build_config
from mmdas.engine.config_files import CONFIGS
from mmdas.engine.stages import parse_stages
from mmdas.models import View
from mmdas.models.replay import Replay

from . import textbook, textbook_mlsp
from .plan import WORKLOADS, Job


class Batch(NamedTuple):
    """Source clouds, their labels, and target clouds."""
    source: Tensor
    labels: Tensor
    target: Tensor


def make_batch(clouds: int, points: int, device: str) -> Batch:
    """Draw noisy ellipsoids: surfaces in the unit ball, as real data are."""
    rng = torch.Generator().manual_seed(0)
    x = F.normalize(torch.randn(2, clouds, points, 3, generator=rng), dim=-1)
    x *= 0.3 + 0.65 * torch.rand(2, clouds, 1, 3, generator=rng)
    x += 0.01 * torch.randn(x.shape, generator=rng)
    source, target = x.to(device)
    return Batch(source, torch.arange(clouds, device=device) % 10, target)


def _config(job: Job) -> Config:
    workload = WORKLOADS[job.workload]
    options = {'model.backbone.num_samples': job.sizes.k}
    if workload.amp:
        options['model.neck.loss_points'] = 128
    return build_config(CONFIGS / workload.config, cfg_options=options)


def build_model(job: Job) -> Any:
    """Build ours from its config, or a baseline with the same weights."""
    init_default_scope('mmdet3d')
    torch.manual_seed(0)
    cfg = _config(job)
    stage = next(stage for stage in parse_stages(cfg.stages)
                 if stage.name == WORKLOADS[job.workload].stage)
    model = MODELS.build(cfg.model).to(job.device)
    stage.freeze(model)  # A baseline copies the adapters' switches.
    model.set_objectives(stage.objectives, stage.sampling)
    if not job.uses('ours'):
        twins = dict(daps=textbook.DAPS, mlsp=textbook_mlsp.MLSP)
        model = twins.get(job.workload, textbook.Classifier)(model)
    elif job.device == 'cuda' and not job.uses('eager'):
        model.replay = Replay()
    if job.uses('pyg'):
        from . import textbook_pyg
        textbook_pyg.convert(model)
    stage.freeze(model)
    stage.hold_norms(model)
    if job.uses('compiled'):
        model.backbone = torch.compile(model.backbone)
    return model.eval() if job.workload == 'inference' else model


def _loss(job: Job, model: Any, batch: Batch) -> Tensor:
    ours = job.uses('ours')
    if job.workload == 'backbone':
        feats = model.backbone(batch.source)
        return feats['global_feat' if ours else 1].square().mean()
    if ours:
        inputs = dict(source=View(batch.source, batch.labels),
                      pseudo=View(batch.source, batch.labels, guessed=True),
                      target=View(batch.target))
        return model.parse_losses(model(inputs, mode='loss'))[0]
    if job.workload == 'adapter':
        return F.cross_entropy(model(batch.source), batch.labels)
    return model(*batch)


def build_step(job: Job) -> Callable[[Batch], Tensor]:
    """Give the function to time, which returns the loss or the logits."""
    model = build_model(job)
    if job.workload == 'inference':
        return torch.no_grad()(lambda batch: model(batch.source))
    options = dict(_config(job).optim_wrapper.optimizer)
    optimizer = getattr(torch.optim, options.pop('type'))(
        model.parameters(), capturable=job.uses('graphed'), **options)
    amp = WORKLOADS[job.workload].amp

    def step(batch: Batch) -> Tensor:
        optimizer.zero_grad()
        with torch.autocast(job.device, torch.bfloat16, enabled=amp):
            loss = _loss(job, model, batch)
        loss.backward()
        optimizer.step()
        return loss.detach()

    return step


def as_graph(step: Callable[[], Tensor]) -> Callable[[], Tensor]:
    """Record a whole step as a CUDA graph; give a function to replay it."""
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            step()
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        out = step()

    def replay() -> Tensor:
        graph.replay()
        return out

    return replay
