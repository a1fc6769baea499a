"""A training step, and the logging around it, never wait for the device."""
import json

import pytest
import torch
from mmengine.model import BaseModel
from mmengine.runner import Runner
from torch.utils._python_dispatch import TorchDispatchMode

from mmdas.engine.log_hook import DeferredRuntimeInfoHook


class Line(BaseModel):

    def __init__(self):
        super().__init__()
        self.slope = torch.nn.Parameter(torch.ones(()))

    def forward(self, x, mode):
        return dict(loss_fit=(self.slope * x - 3).square(), size=x.float())


class Reads(TorchDispatchMode):
    """Note the step in which each float is read; the loader reads integers."""

    def __init__(self, runner):
        super().__init__()
        self.runner, self.steps = runner, set()

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        if (func is torch.ops.aten._local_scalar_dense.default
                and args[0].is_floating_point()):
            self.steps.add(min(self.runner.iter + 1, self.runner.max_iters))
        return func(*args, **kwargs or {})


def train(folder, hook, train_cfg):
    """Give the logged values, their history, and the steps that read any."""
    by_epoch = train_cfg['by_epoch']
    runner = Runner(
        Line(), str(folder), train_cfg=train_cfg,
        train_dataloader=torch.utils.data.DataLoader(
            [dict(x=torch.tensor(i / 7)) for i in range(7)],
            collate_fn=lambda batch: batch[0]),
        optim_wrapper=dict(optimizer=dict(type='SGD', lr=0.1)),
        default_hooks=dict(runtime_info=hook, checkpoint=None,
                           logger=dict(type='LoggerHook', interval=3)),
        log_processor=dict(window_size=4, by_epoch=by_epoch),
        visualizer=dict(type='Visualizer', name=str(folder),
                        vis_backends=[dict(type='LocalVisBackend')]),
        experiment_name=str(folder).replace('/', '_'), log_level='ERROR',
        default_scope='mmdet3d')
    reads = Reads(runner)
    with reads:
        runner.train()
    lines = next(folder.rglob('scalars.json')).read_text().splitlines()
    logged = [{k: v for k, v in json.loads(line).items() if 'time' not in k}
              for line in lines]
    history = runner.message_hub.get_scalar('train/loss').data[0].tolist()
    return logged, history, sorted(reads.steps)


@pytest.mark.parametrize('train_cfg, steps', [
    (dict(by_epoch=True, max_epochs=2), [3, 6, 7, 10, 13, 14]),
    (dict(by_epoch=False, max_iters=11), [3, 6, 7, 9, 11])])
def test_the_same_logs_from_fewer_reads(train_cfg, steps, tmp_path):
    *stock, every = train(tmp_path / 'stock', dict(type='RuntimeInfoHook'),
                          train_cfg)
    *ours, few = train(tmp_path / 'ours', DeferredRuntimeInfoHook(), train_cfg)
    assert ours == stock and 'loss_fit' in ours[0][0]
    assert every == list(range(1, steps[-1] + 1)) and few == steps
