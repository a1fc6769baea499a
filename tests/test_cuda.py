"""What only a GPU can show. ``docs/gpu.md`` has the command."""
import json
import math
import sys

import pytest
import torch
import torch.nn.functional as F
from mmdet3d.registry import MODELS
from torch.testing import assert_close

from mmdas import apis
from mmdas.engine import build_config
from mmdas.models import AdapterDGCNN, View
from tests.common import (
    ROOT,
    SELECT_ALL,
    TINY,
    changed,
    run,
    save,
    shape,
    weights,
    words,
    write_pointda,
)
from tests.steps import CASES, assert_replayed_as_eager
from tests.test_models.twins import (
    assert_same_gradients,
    assert_same_statistics,
    shaken,
)
from tools.benchmarks import textbook
from tools.benchmarks.plan import PUBLISHED, Job
from tools.benchmarks.steps import as_graph, build_step, make_batch

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(),
                                reason='torch sees no GPU')
DEVICE = 'cuda'
CONFIG = ROOT / 'configs/das/pointda_m2s.py'
MMDAS = [sys.executable, '-m', 'mmdas']
SHORT = ['--preset', 'small', '--epochs', 4, *words(TINY | SELECT_ALL),
         'train_dataloader.sampler.clouds_per_epoch=36', 'cuda_graphs=True']


@pytest.fixture(params=['plain', 'triton'])
def kernels(request, monkeypatch):
    if request.param == 'triton':
        pytest.importorskip('triton')
    monkeypatch.setenv('MMDAS_KERNELS', request.param)


def assert_same_training(fast, slow, actual, expected):
    assert_close(actual, expected)
    actual.backward()
    expected.backward()
    assert_same_gradients(fast.cpu(), slow.cpu())
    assert_same_statistics(fast, slow)


def test_the_backbone_matches_the_textbook(kernels):
    fast = shaken(AdapterDGCNN(t_net=True)).to(DEVICE)
    slow = textbook.DGCNN(fast)
    points = make_batch(4, 201, DEVICE).source.double()
    assert_same_training(fast, slow, fast(points)['global_feat'].sin().sum(),
                         slow(points)[1].sin().sum())


def test_float32_stays_near_the_textbook_at_full_size(kernels):
    fast = shaken(AdapterDGCNN()).to(DEVICE)
    points = make_batch(4, 1024, DEVICE).source
    expected = textbook.DGCNN(fast)(points.double())[1]
    actual = fast.float()(points)['global_feat']
    # Near-ties may flip a few neighbours, so single channels can differ.
    assert F.l1_loss(actual.double(), expected) < 2e-3 * expected.abs().mean()


def test_a_daps_step_matches_the_textbook(kernels):
    cfg = build_config(CONFIG, preset='small')
    cfg.model.head.dropout = cfg.model.backbone.adapter_channels = 0
    fast = shaken(MODELS.build(cfg.model)).to(DEVICE)
    fast.set_objectives(cfg.stages.phase1.objectives, sampling=True)
    slow = textbook.DAPS(fast)
    source, labels, target = make_batch(4, 101, DEVICE)
    source, target = source.double(), target.double()
    losses = fast(dict(source=View(source, labels), target=View(target)),
                  mode='loss')
    assert_same_training(fast, slow, sum(losses.values()),
                         slow(source, labels, target))


def step_of(workload, contender='ours', clouds=4, points=256):
    step = build_step(Job(workload, contender, DEVICE, PUBLISHED, 1, 1))
    batch = make_batch(clouds, points, DEVICE)
    return lambda: step(batch)


@pytest.mark.parametrize('case', CASES, ids='-'.join)
def test_every_step_is_replayed_as_it_runs_and_never_waits(case):
    assert_replayed_as_eager(case, DEVICE)


@pytest.mark.parametrize('method', ['das', 'das-plus', 'mlsp'])
def test_the_same_in_mixed_precision(method, kernels):
    assert_replayed_as_eager((method, 'objects', 'dgcnn'), DEVICE, amp=True)


@pytest.mark.parametrize('workload, clouds, points', [
    ('mlsp', 32, 1024), ('backbone', 2, 16384)])
def test_large_steps_run(workload, clouds, points, kernels):
    assert step_of(workload, 'ours', clouds, points)().isfinite()


def test_the_graphed_baseline_trains_as_the_textbook_does():
    eager = step_of('backbone', 'textbook')
    losses = [eager() for _ in range(8)]
    replay = as_graph(step_of('backbone', 'graphed'))  # After three steps.
    actual = [replay().clone() for _ in range(5)]
    assert_close(actual, losses[3:], rtol=0.02, atol=0)


def finished(folder):
    result = json.loads((folder / 'result.json').read_text())
    assert result['device'] == torch.cuda.get_device_name()
    losses = [value for _, value in result['curves']['loss']]
    assert len(losses) == 4 and all(map(math.isfinite, losses))
    return result, losses


def test_train_with_amp_and_resume(tmp_path):
    command = [*MMDAS, 'train', CONFIG, '--amp', '--data-root',
               write_pointda(tmp_path / 'data'), *SHORT, '--work-dir']
    run(*command, tmp_path / 'whole')
    run(*command, tmp_path / 'resumed', '--resume',
        tmp_path / 'whole/epoch_1.pth')
    _, whole = finished(tmp_path / 'whole')
    _, resumed = finished(tmp_path / 'resumed')
    assert resumed[0] == whole[0]
    assert resumed[1] == pytest.approx(whole[1], rel=0.1)
    assert not list(tmp_path.glob('resumed/epoch_1.pth'))


def test_a_deterministic_run_resumes_to_the_bit_with_or_without_graphs(
        tmp_path):
    command = [*MMDAS, 'train', CONFIG, '--data-root',
               write_pointda(tmp_path / 'data'), *SHORT,
               'randomness.deterministic=True']
    run(*command, '--work-dir', tmp_path / 'whole')
    run(*command, 'cuda_graphs=False', '--work-dir', tmp_path / 'resumed',
        '--resume', tmp_path / 'whole/epoch_1.pth')
    assert not changed(weights(tmp_path / 'whole/model.pth'),
                       weights(tmp_path / 'resumed/model.pth'))


def test_an_adapted_model_answers_alike_on_both_devices_and_exports(
        domains, tmp_path):
    run(*MMDAS, 'adapt', *domains, '--method', 'das', '--source-up', 'z',
        '--target-up', 'z', *SHORT, '--work-dir', tmp_path / 'run')
    result, _ = finished(tmp_path / 'run')
    assert sum(result['circles'][0]['counts']) == result['clouds']['target']
    model, cloud = tmp_path / 'run/model.pth', tmp_path / 'cloud.npy'
    save(cloud, shape(1))
    assert all(x.is_cpu for x in weights(model).values())
    here, there = (
        apis.CloudInferencer(model, device)(cloud)['predictions'][0]['scores']
        for device in ('cpu', DEVICE))
    assert here == pytest.approx(there, abs=1e-3)
    apis.export(model, tmp_path / 'onnx')
    assert (tmp_path / 'onnx/model.onnx').is_file()


@pytest.mark.parametrize('gpus', [1, 2])
@pytest.mark.parametrize('options', [[], ['--sync_bn', '--amp']], ids=str)
def test_torchrun_with_nccl(gpus, options, tmp_path):
    if torch.cuda.device_count() < gpus:
        pytest.skip(f'needs {gpus} GPUs')
    run(ROOT / 'tools/dist_train.sh', CONFIG, gpus, *options, '--data-root',
        write_pointda(tmp_path / 'data'), *SHORT, '--work-dir',
        tmp_path / 'run')
    assert finished(tmp_path / 'run')[0]['processes'] == gpus
