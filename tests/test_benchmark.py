"""The benchmark's contenders do the same work, and its sums are right."""
import json
import sys

import pytest
import torch
from mmdet3d.registry import MODELS
from torch.testing import assert_close

from mmdas import ops
from mmdas.engine import build_config
from mmdas.models import View
from mmdas.models.corruptions import cell_ids
from tests.common import ROOT, run
from tests.test_models.twins import assert_same_gradients, shaken
from tools.benchmarks import (
    machine,
    plan,
    report,
    steps,
    textbook_mlsp,
    worker,
)
from tools.benchmarks.flops import count_flops
from tools.benchmarks.plan import PUBLISHED, Job, Result, Sizes

TOOL = ROOT / 'tools/benchmark.py'


def job(workload, contender):
    return Job(workload, contender, 'cpu', Sizes(3, 3, 32, 4), 1, 1)


def without_dropout(model):
    for module in model.modules():
        if hasattr(module, 'dropped'):
            module.dropped = 0
    return model


def clouds():
    source, labels, target = steps.make_batch(3, 32, 'cpu')
    return steps.Batch(source.double(), labels, target.double())


def test_the_textbook_mlsp_has_our_losses_on_the_same_deformed_input():
    cfg = build_config(ROOT / 'configs/mlsp/pointda_m2s.py', preset='small')
    cfg.model.backbone.update(t_net=True, t_net_channels=[8] * 5,
                              adapter_channels=0)
    cfg.model.objectives.cardinality.radius = 0.75
    fast = without_dropout(shaken(MODELS.build(cfg.model)))
    fast.set_objectives(cfg.stages.phase1.objectives, sampling=False)
    slow = textbook_mlsp.MLSP(fast)
    views = {}
    for objective in fast.objectives.values():
        if objective.corruption:
            objective.corruption.register_forward_hook(
                lambda m, _, out: views.update({type(m).__name__: out}))
    source, labels, target = clouds()

    actual = fast(dict(source=View(source, labels), target=View(target)),
                  mode='loss')
    mixed, deformed = views['PointMixup'], views['CellDeformation']
    expected = slow.losses(
        mixed.points, mixed.truth['share'], mixed.truth['partner_labels'],
        labels, deformed.points, deformed.truth['mask'], target)
    assert_close(actual, expected)
    sum(actual.values()).backward()
    sum(expected.values()).backward()
    assert_same_gradients(fast, slow)


def test_the_textbook_deformation_moves_exactly_one_cell():
    clean = clouds().target
    deformed, mask = textbook_mlsp.deform(clean)
    assert torch.equal((deformed != clean).any(-1), mask)
    for ids, own in zip(cell_ids(clean), mask, strict=True):
        assert torch.equal(ids == ids[own][0], own)


@pytest.mark.parametrize('baseline', ['textbook', 'pyg'])
@pytest.mark.parametrize('workload',
                         ['backbone', 'inference', 'daps', 'adapter'])
def test_contenders_take_the_same_steps(workload, baseline, monkeypatch):
    if obstacle := job(workload, baseline).obstacle():
        pytest.skip(obstacle)
    build = MODELS.build

    def small_and_exact(cfg):
        if cfg['type'] == 'CloudClassifier':
            cfg.backbone.update(gf_channels=[[8], [16]], fa_channels=[24])
            cfg.objectives.rec.head.update(channels=[8, 8], grid_size=4)
            return without_dropout(shaken(build(cfg)))
        return build(cfg)

    monkeypatch.setattr(MODELS, 'build', small_and_exact)
    ours = steps.build_step(job(workload, 'ours'))
    theirs = steps.build_step(job(workload, baseline))
    for _ in range(2):  # The second loss shows that the updates agree.
        assert_close(ours(clouds()), theirs(clouds()), rtol=1e-5, atol=1e-7)


@pytest.mark.skipif(sys.platform != 'linux', reason='peak RSS needs /proc')
def test_peak_memory_sees_a_passing_tensor_and_forgets_an_earlier_one():
    torch.ones(100_000_000)
    machine.reset_peak_memory('cpu')
    before = machine.peak_memory('cpu')
    torch.ones(25_000_000)
    assert machine.peak_memory('cpu') - before == pytest.approx(1e8, rel=0.2)


@pytest.mark.parametrize('rows', [5, 4096], ids=['product', 'convolution'])
@pytest.mark.parametrize('frozen, products', [(False, 3), (True, 2)])
def test_flops_of_a_linear_layer_by_either_route(rows, frozen, products):
    x = torch.randn(rows, 32, requires_grad=True)
    weight = torch.randn(64, 32, requires_grad=not frozen)
    flops = count_flops(
        lambda: ops.linear(x, weight, torch.ones(64)).sum().backward())
    assert flops == products * 2 * rows * 32 * 64


def test_ratios_name_the_right_baselines_and_ceiling():
    ours = Result('daps-amp', 'ours', 2.0, memory=10, flops=100)
    results = [
        Result('backbone', 'pyg', 0.1, memory=1),
        Result('daps', 'textbook', 16.0, memory=100),
        Result('daps', 'compiled', 6.0, memory=40),
        Result('daps', 'pyg', skipped='absent'),
        Result('daps', 'ours', 3.0, memory=20), ours
    ]
    row = report.compare(ours, results, dict(float32=100, bfloat16=200))
    assert (row['speed_vs_textbook'], row['speed_vs_fastest']) == (8, 3)
    assert (row['memory_vs_textbook'], row['memory_vs_fastest']) == (0.1, 0.25)
    assert row['ceiling_share'] == 0.25


def test_the_projection_needs_every_step_at_the_published_sizes():
    survey = worker.survey('cpu', Sizes(2, 2, 8, 4), ['float32'])
    counts = survey['published_steps']
    assert counts == dict(daps=100 * 185, adapter=140 * 772, inference=7730)
    results = [Result(work, 'ours+eager', 0.006) for work in counts]
    results.append(Result('daps', 'ours', 1.0))
    minutes = report.project(results, counts, PUBLISHED)
    assert minutes == {'ours+eager': pytest.approx(13.431)}
    assert not report.project(results, counts, PUBLISHED._replace(points=64))
    text = report.markdown(dict(survey, sizes=PUBLISHED._asdict(), results=[],
                                projected_minutes=minutes))
    assert 'A projection' in text and '| ours+eager | 13.4 min |' in text


def test_a_missing_package_is_the_reason_to_skip(monkeypatch):
    monkeypatch.setattr(plan, 'find_spec', lambda name: None)
    assert job('daps', 'pyg').obstacle() == 'torch_geometric is not installed'
    assert job('daps', 'textbook').obstacle() is None


def test_the_tool_reports_figures_and_failures(tmp_path):
    # The third pass of DAPS has 16 points, too few for 18 neighbours.
    done = run(sys.executable, TOOL, '--workloads', 'mlsp', 'daps',
               '--baselines', 'textbook', '--batch', 2, '--points', 20, '--k',
               18, '--repeats', 2, '--seconds', 600, '--json',
               tmp_path / 'run.json', check=False)
    textbook, ours, _, failed = json.loads(
        (tmp_path / 'run.json').read_text())['results']
    assert ours['steps'] == textbook['steps'] == 2 and ours['flops'] > 1e8
    speed = textbook['seconds'] / ours['seconds']
    assert f'| {speed:.2f}× | {speed:.2f}× |' in done.stdout
    assert done.returncode == 1 and 'k=18' in failed['failed']
    assert 'DAPS step, exact: ours failed' in done.stdout
