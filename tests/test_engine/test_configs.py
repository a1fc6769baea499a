import pytest
import torch
from mmdet3d.registry import MODELS
from mmengine.config import Config
from mmengine.runner import Runner

from mmdas.datasets.streams import Selection
from mmdas.engine import build_config, build_runner
from mmdas.engine.config_files import CONFIGS, method_files
from mmdas.engine.ranks import freeze_idle
from mmdas.engine.stages import parse_stages, timeline
from mmdas.errors import MMDASError
from tests import common

PAIRS = sorted(CONFIGS.glob('*/*_*2*.py'))
M2S = CONFIGS / 'das/pointda_m2s.py'
NAMES = dict(m='modelnet', s='shapenet', sc='scannet', syn='synthetic',
             kin='kinect', rs='realsense')


@pytest.fixture(scope='module')
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp('benchmarks')
    common.write_pointda(root / 'PointDA_data')
    common.write_graspnet(root / 'GraspNetPointClouds')
    common.write_pointsegda(root / 'PointSegDAdataset')
    return root


def step_through_stages(cfg):
    """Take a step in each stage, on the config's own data."""
    loader = Runner.build_dataloader(cfg.train_dataloader, seed=0)
    model = MODELS.build(
        dict(cfg.model, data_preprocessor=cfg.data_preprocessor))
    target = loader.dataset.domains['target']
    assert model(torch.randn(2, 70, 3)).size(-1) == len(
        target.metainfo['classes'])
    for stage in parse_stages(cfg.stages):
        model.requires_grad_(True).zero_grad()
        streams = model.set_objectives(stage.objectives, stage.sampling)
        loader.sampler.set_streams(streams, 4,
                                   dict(pseudo=Selection(target.labels)))
        batch = next(iter(loader))
        freeze_idle(model, batch)
        batch = model.data_preprocessor(batch, True)
        losses = model(**batch, mode='loss')
        assert set(losses) == {
            f'loss_{k}'
            for k, w in stage.objectives.items() if w
        }
        sum(losses.values()).backward()
        # An idle parameter that is not frozen would stall DDP.
        assert all(p.grad is not None and p.grad.isfinite().all()
                   for p in model.parameters() if p.requires_grad)


def quick(config, root, *method_and_preset):
    return build_config(
        config, *method_and_preset, data_root=root, cfg_options={
            'train_dataloader.batch_size': 4,
            'train_dataloader.dataset.num_points': 64
        })


def test_all_the_pairs_are_there():
    assert len(PAIRS) == 10 + 6 + 6 + 12 + (10 + 12)


@pytest.mark.parametrize('path', PAIRS,
                         ids=lambda p: f'{p.parent.name}/{p.stem}')
def test_a_pair_config_is_the_pair_that_it_names(path, root):
    cfg = Config.fromfile(path)
    source, target = (
        NAMES.get(n, n) for n in path.stem.split('_')[1].split('2'))
    data = cfg.train_dataloader.dataset
    assert (data.source, data.target) == (source, target)
    assert cfg.val_dataloader.dataset.domain == source
    assert cfg.test_dataloader.dataset.domain == target
    built = quick(cfg, root)
    assert built.train_cfg.max_epochs == len(timeline(cfg.stages))
    step_through_stages(built)


@pytest.mark.parametrize('method', method_files())
@pytest.mark.parametrize('pair', ['das/pointda_s2sc', 'das/graspnet_syn2rs',
                                  'mlsp/pointsegda_mit2faust'])
def test_every_method_steps_on_every_layout(pair, method, root):
    if 'seg' in pair and Config.fromfile(
            method_files()[method]).method.get('clouds_only'):
        with pytest.raises(MMDASError, match='classifies whole clouds'):
            build_config(CONFIGS / f'{pair}.py', method)
        return
    step_through_stages(quick(CONFIGS / f'{pair}.py', root, method, 'small'))


def test_das_has_the_published_settings():
    cfg = Config.fromfile(M2S)
    first, second = parse_stages(cfg.stages)
    assert (first.epochs, second.epochs) == (100, [50] + [10] * 9)
    assert first.objectives == dict(source=0.5, g2l=0.5, rec=0.5)
    assert cfg.optim_wrapper.optimizer == dict(type='Adam', lr=1e-3,
                                               weight_decay=5e-5)
    assert cfg.train_dataloader.batch_size == 18
    assert cfg.train_dataloader.sampler == dict(type='StreamSampler')
    assert len(cfg.data_preprocessor.augmentations) == 2
    graspnet = Config.fromfile(CONFIGS / 'das/graspnet_kin2rs.py')
    assert graspnet.data_preprocessor.augmentations == []


def test_a_method_replaces_the_pair_s_own_and_gets_the_same_updates():
    cfg = build_config(M2S, 'source-only', 'small')
    assert 'neck' not in cfg.model and list(cfg.stages) == ['phase1']
    assert cfg.train_cfg.max_epochs == 120
    assert build_config(M2S, preset='small').train_cfg.max_epochs == 120
    assert cfg.train_dataloader.sampler.even


def test_even_draws_come_and_go_with_the_method_that_needs_them():
    own = CONFIGS / 'dasplus/pointda_m2s.py'
    for config, method, even in [(M2S, 'das-plus', True), (own, None, True),
                                 (own, 'das', None)]:
        sampler = build_config(config, method).train_dataloader.sampler
        assert sampler.get('even') is even


def test_an_open_set_method_opens_the_data():
    cfg = build_config(M2S, 'os-das')
    shipped = build_config(CONFIGS / 'osdas/pointda_m2s.py')
    for key in ('model', 'stages', 'train_dataloader', 'val_dataloader',
                'test_dataloader'):
        assert cfg[key] == shipped[key]


def test_a_method_can_be_a_user_s_file(tmp_path):
    (tmp_path / 'mine.py').write_text(
        f'_base_ = [{str(CONFIGS / "das/das.py")!r}]\n'
        'model = dict(neck=dict(keep_ratio=0.5))\n')
    cfg = build_config(M2S, str(tmp_path / 'mine.py'))
    assert (cfg.method.name, cfg.model.neck.keep_ratio) == ('mine', 0.5)
    with pytest.raises(MMDASError, match="no method 'dass'.*source-only"):
        build_config(M2S, 'dass')


def test_a_misspelt_first_word_is_refused_and_a_new_one_is_not():
    with pytest.raises(MMDASError, match="modle.head.dropout.*Write 'model'"):
        build_config(M2S, cfg_options={'modle.head.dropout': 0})
    assert build_config(M2S, cfg_options=dict(report=False)).report is False


@pytest.mark.skipif(torch.cuda.is_available(), reason='it works on GPUs')
def test_sync_bn_is_refused_on_the_cpu():
    with pytest.raises(MMDASError, match='needs GPUs'):
        build_runner(build_config(M2S, cfg_options=dict(sync_bn='torch')))
