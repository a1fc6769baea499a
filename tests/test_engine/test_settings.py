"""Each setting is obeyed or refused."""
import pytest
import torch
from mmdet3d.registry import MODELS
from mmengine.config import Config

from mmdas.apis.compare import make_plan
from mmdas.apis.compare.plan import Cell
from mmdas.apis.pairs import pair_config
from mmdas.engine import build_config
from mmdas.engine.config_files import CONFIGS
from mmdas.engine.stages import parse_stages, timeline
from mmdas.errors import MMDASError
from tests.common import tiny_adapt

M2S = CONFIGS / 'das/pointda_m2s.py'


def method(folder, text, base='das/das.py'):
    (folder / 'mine.py').write_text(
        f'_base_ = [{str(CONFIGS / base)!r}]\n{text}\n')
    return str(folder / 'mine.py')


def points(cfg):
    return {cfg[f'{name}_dataloader'].dataset.num_points
            for name in ('train', 'val', 'test')}


def test_the_number_of_points_reaches_every_dataset(domains):
    assert points(build_config(M2S, preset='small',
                               cfg_options=dict(num_points=512))) == {512}
    assert points(pair_config(*domains, preset='small', points=40)) == {40}


def test_the_optimizer_s_rate_is_the_rate_of_every_stage():
    cfg = build_config(M2S, 'das-plus', 'small',
                       cfg_options={'optim_wrapper.optimizer.lr': 0.02})
    assert {stage.lr or cfg.optim_wrapper.optimizer.lr
            for stage in parse_stages(cfg.stages)} == {0.02}


@pytest.mark.parametrize('preset', ['small', 'full'])
def test_max_epochs_is_the_length_of_the_run(preset, tmp_path):
    from_file = build_config(
        M2S, method(tmp_path, 'train_cfg = dict(max_epochs=14)'), preset)
    given = build_config(M2S, preset=preset,
                         cfg_options={'train_cfg.max_epochs': 14})
    assert [len(timeline(c.stages)) for c in (from_file, given)] == [14, 14]


def test_statistics_must_name_a_stream_of_the_stage(domains, tmp_path):
    with pytest.raises(MMDASError, match='psuedo'):
        tiny_adapt(*domains, tmp_path, {'stages.phase2.statistics': 'psuedo'})


def test_a_method_wins_over_the_preset_and_the_command_line_over_both(
        tmp_path):
    mine = method(
        tmp_path, 'model = dict(backbone=dict(num_samples=7, t_net=True))\n'
        'stages = dict(phase2=dict(selector=dict(min_ratio=0.1)))')
    cfg = build_config(M2S, mine, 'small')
    assert (cfg.model.backbone.num_samples, cfg.model.backbone.t_net,
            cfg.stages.phase2.selector.min_ratio) == (7, True, 0.1)
    assert cfg.model.backbone.fa_channels == [256]
    cfg = build_config(M2S, mine, 'small',
                       cfg_options={'model.backbone.num_samples': 9})
    assert cfg.model.backbone.num_samples == 9


def test_the_plan_wins_over_the_preset_and_loses_to_the_method(tmp_path):
    plan = dict(num_points=300)
    assert points(build_config(M2S, 'das', 'small', plan=plan)) == {300}
    mine = method(tmp_path, 'num_points = 77')
    assert points(build_config(M2S, mine, 'small', plan=plan)) == {77}


def test_stages_run_as_written_even_from_a_saved_config(tmp_path):
    cfg = build_config(M2S, method(tmp_path, (
        'stages = dict(_delete_=True,\n'
        '  warmup=dict(epochs=1, objectives=dict(source=1)),\n'
        '  adapt=dict(epochs=1, objectives=dict(source=1)))')))
    cfg.dump(tmp_path / 'saved.py')
    for config in (cfg, build_config(tmp_path / 'saved.py')):
        assert [stage.name for stage in parse_stages(config.stages)] == [
            'warmup', 'adapt']


def test_an_option_that_nothing_reads_is_refused():
    with pytest.raises(MMDASError, match='learning_rate, which nothing reads'):
        build_config(M2S, cfg_options=dict(learning_rate=0.1))


@pytest.mark.parametrize('name, size', [('das', 18), ('gast', 16),
                                        ('defrec', 32)])
def test_the_rate_scales_from_the_method_s_own_batch(name, size):
    assert build_config(M2S, name).auto_scale_lr.base_batch_size == size


def test_gast_self_trains_with_batches_of_32():
    stages = parse_stages(build_config(M2S, 'gast').stages)
    assert [stage.batch_size for stage in stages] == [None, 32]


def test_mlsp_s_heads_have_relu_and_two_dropouts():
    model = MODELS.build(build_config(M2S, 'mlsp').model)
    for name in ('position', 'normal', 'cardinality'):
        layers = list(model.objectives[name].head.modules())
        assert [m.dropped / 256 for m in layers
                if hasattr(m, 'dropped')] == [0.5, 0.5, 0]
        assert [m.slope for m in layers if hasattr(m, 'slope')] == [0] * 3


@pytest.mark.parametrize('pair, radius', [('M→S', 0.12), ('M→S*', 0.135),
                                          ('S→M', 0.13)])
def test_compare_gives_mlsp_each_pair_s_published_radius(pair, radius):
    cfg = make_plan('pointda').config(Cell('mlsp', pair, 0), 'full', None,
                                      None, {})
    assert cfg.model.objectives.cardinality.radius == radius


@pytest.mark.parametrize('path', ['das/pointda_m2s.py', 'mlsp/pointda_m2s.py'])
def test_the_full_preset_is_what_mmdet3d_s_own_tools_build(path):
    outputs = []
    for cfg in (Config.fromfile(CONFIGS / path), build_config(CONFIGS / path)):
        torch.manual_seed(0)
        model = MODELS.build(cfg.model).eval()
        outputs.append((str(model), model(torch.randn(1, 30, 3)).tolist()))
    assert outputs[0] == outputs[1]
