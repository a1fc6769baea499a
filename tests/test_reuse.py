"""Our parts inside mmdet3d's own S3DIS model, through the stock Runner."""
import shutil
from pathlib import Path

import mmengine
import numpy as np
import pytest
import torch
from mmdet3d.registry import MODELS
from mmengine.config import Config
from mmengine.runner import Runner
from torch import nn

from mmdas.datasets.streams import Draw
from mmdas.engine.config_files import CONFIGS
from mmdas.models import View
from mmdas_command import main
from tests.common import changed, weights


@pytest.fixture
def rooms(tmp_path, monkeypatch):
    """Two rooms in each area, at the config's own relative data root."""
    monkeypatch.chdir(tmp_path)
    root, rng = tmp_path / 'data/s3dis', np.random.default_rng(0)
    for folder in ('points', 'semantic_mask', 'seg_info'):
        (root / folder).mkdir(parents=True)
    for area in range(1, 7):
        names = [f'{area}_{room}.bin' for room in range(2)]
        for name in names:
            points = rng.uniform(0, [1.2, 1.2, 2, 255, 255, 255], (150, 6))
            points.astype(np.float32).tofile(root / 'points' / name)
            (points[:, 2]
             > 1).astype(np.int64).tofile(root / 'semantic_mask' / name)
        np.save(root / f'seg_info/Area_{area}_resampled_scene_idxs.npy',
                [0, 1])
        mmengine.dump(dict(metainfo={}, data_list=[
            dict(lidar_points=dict(num_pts_feats=6, lidar_path=name),
                 pts_semantic_mask_path=name) for name in names
        ]), root / f's3dis_infos_Area_{area}.pkl')
    return root


def reuse_config(name):
    cfg = Config.fromfile(CONFIGS / f'reuse/{name}.py')
    cfg.work_dir, cfg.log_level, cfg.randomness = name, 'ERROR', dict(seed=0)
    cfg.train_cfg.max_epochs = 1
    cfg.model.test_cfg.num_points = 64
    cfg.train_dataloader.update(batch_size=5, num_workers=1)
    for step in cfg.train_dataloader.dataset.pipeline:
        if 'num_points' in step:
            step.num_points = 64
    return cfg


def train(runner):
    """Train, and name the weights that moved after their initialisation."""
    runner.model.init_weights()
    before = {k: v.clone() for k, v in runner.model.state_dict().items()}
    runner.model.init_weights = lambda: None
    return changed(before, runner.train().state_dict())


@pytest.mark.parametrize('name, losses', [
    ('s3dis_backbone', []),
    ('s3dis_heads', ['aux_0.loss_chamfer', 'aux_1.loss_g2l']),
])
def test_the_stock_model_trains_with_our_parts(rooms, name, losses):
    cfg = reuse_config(name)
    cfg.optim_wrapper.optimizer.weight_decay = 0  # So only gradients count.
    runner = Runner.from_cfg(cfg)
    assert train(runner) >= {key for key, _ in runner.model.named_parameters()}
    for key in ['decode.loss_sem_seg', *losses]:
        assert np.isfinite(
            runner.message_hub.get_scalar(f'train/{key}').current())
    assert 0 < runner.message_hub.get_scalar('val/acc').current() <= 1


def test_the_hook_trains_only_adapters_on_its_own_labels(rooms):
    shutil.rmtree(rooms / 'semantic_mask')
    cfg = reuse_config('s3dis_adapters')
    cfg.val_dataloader = cfg.val_evaluator = cfg.val_cfg = None
    cfg.stages.phase2.update(epochs=[1, 1], selector=dict(threshold=0))
    cfg.train_dataloader.sampler.clouds_per_epoch = 10
    runner = Runner.from_cfg(cfg)
    assert train(runner) == {
        key for key, _ in runner.model.named_parameters() if 'adapter' in key}
    assert runner.iter == 4

    # Labels go in before the crop, so each stays with its point.
    heights = np.fromfile(rooms / 'points/5_1.bin', np.float32)[2::6]
    sample = runner.train_dataloader.dataset[
        dict(pseudo=Draw(1, label=np.where(heights > 1, 4, -1)))]
    assert torch.equal(
        sample['data_samples'].gt_pts_seg.pts_semantic_mask,
        torch.where(sample['inputs']['points'][:, 2] > 1, 4, 13))


def test_the_command_trains_then_adapts_then_tests_the_stock_model(rooms):
    for name in ('s3dis_backbone', 's3dis_adapters'):
        cfg = reuse_config(name)
        if 'stages' in cfg:
            cfg.load_from = 's3dis_backbone/epoch_1.pth'
            cfg.stages.phase2.selector.threshold = 0
            cfg.train_dataloader.sampler.clouds_per_epoch = 5
        cfg.dump(f'{name}.py')
        main(['train', f'{name}.py', '--epochs', '1'])
    keys = changed(weights('s3dis_backbone/epoch_1.pth'),
                   weights('s3dis_adapters/epoch_1.pth'))
    assert keys and all('adapter' in key for key in keys)
    main(['test', 's3dis_adapters.py', 's3dis_adapters/epoch_1.pth'])
    scores, = Path('s3dis_adapters/test').glob('*/*.json')
    assert 0 <= mmengine.load(scores)['acc'] <= 1


@MODELS.register_module(force=True)
class TinyPointNet(nn.Module):
    """Another backbone: it gives levels, and no global feature."""

    level_channels, global_channels = [8, 16], 24

    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Linear(3, 8), nn.Linear(8, 16)

    def forward(self, points):
        first = self.first(points).tanh()
        return dict(gf_points=[points, first, self.second(first).tanh()])


def test_the_neck_and_heads_learn_on_another_backbone():
    cfg = Config.fromfile(CONFIGS / 'das/daps.py').model
    cfg.backbone = dict(type='TinyPointNet')
    cfg.head.num_classes = 4
    cfg.neck.update(hidden_channels=16, out_channels=16)
    cfg.objectives.rec.head.update(channels=[16, 8], grid_size=5)
    model = MODELS.build(cfg)
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    clouds = torch.randn(4, 1, 3) + 0.1 * torch.randn(4, 30, 3)
    history = []
    for _ in range(25):
        losses = model(dict(source=View(clouds, torch.arange(4)),
                            target=View(clouds)), mode='loss')
        optimizer.zero_grad()
        sum(losses.values()).backward()
        optimizer.step()
        history.append(losses)
    assert len(history[0]) == 3
    assert all(history[-1][key] < history[0][key] / 2 for key in history[0])
