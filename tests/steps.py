"""Every distinct training step of the shipped methods, on any device."""
import contextlib
import functools

import torch
from mmdet3d.registry import MODELS
from torch.testing import assert_close

from mmdas.engine import build_config
from mmdas.engine.config_files import CONFIGS, method_files
from mmdas.engine.stages import parse_stages
from mmdas.models.replay import Replay, repeats_itself

# The other methods repeat stages of these.
REPEATS = {'daps', 'daps-spl', 'dacs', 'source-only', 'os-daps', 'os-baseline',
           'os-das-literal', 'os-das-plus', 'oracle'}
CASES = [(method, 'objects', 'dgcnn') for method in method_files()
         if method not in REPEATS]
CASES += [(method, 'parts', 'dgcnn') for method in ('das-plus', 'mlsp')]
CASES += [('das', 'objects', name) for name in ('pointnet', 'pointnext')]


@functools.cache
def config(method, task, backbone):
    pair = dict(objects='das/pointda_m2s', parts='mlsp/pointsegda_mit2faust')
    return build_config(CONFIGS / f'{pair[task]}.py', method, 'small',
                        backbone=backbone)


def stages(case, device):
    """Yield a model at each of a method's stages, with a maker of batches."""
    cfg = config(*case)
    torch.manual_seed(0)
    model = MODELS.build(dict(cfg.model,
                              data_preprocessor=cfg.data_preprocessor))
    if 'cardinality' in model.objectives:  # It reads its radius, once.
        model.objectives['cardinality'].counts(torch.rand(1, 64, 3), 8)
    model.to(device)
    for stage in parse_stages(cfg.stages):
        model.train()
        stage.freeze(model)
        stage.hold_norms(model)
        model.statistics = stage.statistics
        streams = model.set_objectives(stage.objectives, stage.sampling)
        yield model, functools.partial(batch, sorted(streams), case[1])


def batch(streams, task):
    shape = (4, 64) if task == 'parts' else (4, )
    return dict(inputs={
        name: dict(points=torch.rand(4, 64, 3) - 0.5, ids=torch.arange(4)) | (
            {} if name == 'target' else dict(labels=torch.randint(3, shape)))
        for name in streams})


@contextlib.contextmanager
def never_waiting(watched):
    if watched:
        torch.cuda.set_sync_debug_mode('error')
    try:
        yield
    finally:
        if watched:
            torch.cuda.set_sync_debug_mode('default')


def short_history(case, device, replay, amp):
    """Give the losses, statistics and gradients of five steps a stage."""
    for model, batch in stages(case, device):
        model.replay = replay
        for step in range(5):
            torch.manual_seed(step)
            if step != 4:  # The last one accumulates.
                model.zero_grad()
            model.progress = step / 5
            # Recording, in the third step, waits once.
            with never_waiting(step > 2 and device == 'cuda'):
                data = model.data_preprocessor(batch(), True)
                with torch.autocast(device, torch.bfloat16, enabled=amp):
                    losses = model(**data, mode='loss')
                # Unequal factors, as a loss scaler or a wrapper may give.
                sum(i * x for i, x in enumerate(losses.values(), 1)).backward()
            # An optimizer would magnify the rounding of atomic sums.
            for parameter in model.parameters():
                parameter.data.mul_(1.01).add_(0.001)
            grads = [p.grad.flatten() for p in model.parameters()
                     if p.grad is not None]
            yield ({name: x.detach() for name, x in losses.items()},
                   [x.clone() for x in model.buffers()], torch.cat(grads))
        assert not replay or bool(replay.recording) == repeats_itself(model)


def assert_replayed_as_eager(case, device, amp=False):
    eager = list(short_history(case, device, None, amp))
    for (*actual, grad), (*expected, own) in zip(
            short_history(case, device, Replay(), amp), eager, strict=True):
        assert_close(actual, expected, rtol=1e-4, atol=1e-4)
        assert (grad - own).norm() < (0.03 if amp else 2e-3) * own.norm()
