"""The scripts in tools/, as users start them."""
import json
import shutil
import sys

import pytest
import torch

from mmdas import apis
from mmdas.engine import build_config
from tests import common
from tests.common import ROOT, changed, run, weights

M2S = ROOT / 'configs/das/pointda_m2s.py'
OPTIONS = common.TINY | common.SELECT_ALL
CPU = dict(CUDA_VISIBLE_DEVICES='', PYTHONPATH=str(ROOT))


@pytest.fixture(scope='module')
def data(tmp_path_factory):
    """30 test clouds, which four ranks cannot share equally."""
    return common.write_pointda(tmp_path_factory.mktemp('data'))


def train_on_two(data, folder, *flags):
    config = data / 'probed.py'
    config.write_text(
        f'_base_ = [{str(M2S)!r}]\n'
        "custom_imports = dict(imports=['mmdas', 'tests.rank_probe'])\n"
        "default_hooks = dict(probe=dict(type='RankProbe'))\n")
    return run(ROOT / 'tools/dist_train.sh', config, 2, '--data-root', data,
               '--preset', 'small', '--epochs', 4, '--work-dir', folder,
               '--amp', *flags, *common.words(OPTIONS), **CPU)


@pytest.fixture(scope='module')
def trained(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp('run')
    log = train_on_two(data, folder).stdout
    assert '6 per process, 12 in total' in log and 'lr: 1.4142e-03' in log
    return folder


def test_ranks_end_with_equal_weights_after_both_phases(trained):
    first, second = (weights(trained / f'rank{rank}.pth') for rank in (0, 1))
    assert not changed(first, second)
    assert changed(weights(trained / 'phase1.pth'), first) == {
        key for key in first if '.adapters.' in key}


def test_a_distributed_run_resumes_bit_for_bit(data, trained, tmp_path):
    shutil.copy(trained / 'epoch_1.pth', tmp_path)
    train_on_two(data, tmp_path, '--resume')
    assert not changed(*(weights(d / 'model.pth')
                         for d in (trained, tmp_path)))


def test_evaluation_is_the_same_on_one_two_and_four_processes(
        data, trained, tmp_path):
    run(ROOT / 'tools/dist_test.sh', M2S, trained / 'epoch_4.pth', 4,
        '--data-root', data, '--work-dir', tmp_path / 'four',
        *common.words(OPTIONS), **CPU)
    four = json.loads(next(tmp_path.glob('four/*/*.json')).read_text())
    two = json.loads((trained / 'result.json').read_text())
    cfg = build_config(M2S, None, 'small', data, cfg_options=dict(
        OPTIONS, work_dir=str(tmp_path / 'one')))
    one = apis.test(cfg, trained / 'model.pth')
    assert one['confusion_matrix'].sum() == 30
    assert one['confusion_matrix'].tolist() == two['confusion_matrix']
    assert four['confusion_matrix'] == two['confusion_matrix']
    assert four['accuracy/top1'] == two['metrics']['accuracy/top1']


@pytest.mark.filterwarnings("ignore:Don't suggest using CPU", 'ignore:palette')
def test_init_model_needs_no_data(trained):
    from mmdet3d.apis import init_model

    model = init_model(build_config(M2S, preset='small'),
                       str(trained / 'epoch_4.pth'), device='cpu')
    assert model.dataset_meta['classes'][4] == 'chair'
    assert not changed(model.state_dict(), weights(trained / 'model.pth'))
    sample, = model.test_step(dict(inputs=dict(points=[torch.randn(48, 3)])))
    assert sample.pred_label.shape == (1, ) and sample.pred_score.shape == (
        10, )


def test_the_slurm_scripts_start_the_tools_through_srun(data, tmp_path):
    """A stand-in srun records its options and runs one task."""
    for name, script in dict(
            scontrol='echo 127.0.0.1',
            srun=f'echo "$@" > {tmp_path}/srun.txt\n'
            f'while [ "$1" != "{sys.executable}" ]; do shift; done; exec "$@"'
    ).items():
        (tmp_path / name).write_text(f'#!/bin/sh\n{script}\n')
        (tmp_path / name).chmod(0o755)
    env = dict(CPU, PATH=f'{tmp_path}:/usr/bin:/bin', GPUS='2',
               GPUS_PER_NODE='2', SLURM_PROCID='0', SLURM_NTASKS='1',
               SLURM_LOCALID='0', SLURM_NODELIST='here',
               MASTER_PORT=common.free_port())
    flags = '--data-root', data, *common.words(common.TINY)
    run(ROOT / 'tools/slurm_train.sh', 'gpu', 'job', M2S, tmp_path / 'a run',
        '--preset', 'small', '--method', 'oracle', '--epochs', 1, *flags,
        **env)
    assert (tmp_path / 'srun.txt').read_text().startswith(
        '-p gpu --job-name=job --ntasks=2 --gres=gpu:2 --ntasks-per-node=2')
    done = run(ROOT / 'tools/slurm_test.sh', 'gpu', 'job', M2S,
               tmp_path / 'a run/model.pth', *flags, cwd=tmp_path, **env)
    result = json.loads((tmp_path / 'a run/result.json').read_text())
    assert f'top1: {result["metrics"]["accuracy/top1"]:.4f}' in done.stdout


def test_the_batch_script_stops_the_comparison_before_it_requeues(tmp_path):
    """A stand-in mmdas sends the signal that Slurm does near the limit."""
    for name, script in dict(
            scontrol='echo scontrol "$@"',
            mmdas='echo "$@"; trap "echo stopped; exit 130" TERM; sleep 0.5\n'
            'kill -USR1 $PPID; for i in $(seq 100); do sleep 0.1; done'
    ).items():
        (tmp_path / name).write_text(f'#!/bin/sh\n{script}\n')
        (tmp_path / name).chmod(0o755)
    done = run('bash', ROOT / 'tools/compare.sbatch', 'pointda', check=False,
               PATH=f'{tmp_path}:/usr/bin:/bin', SLURM_JOB_ID='7')
    assert done.stdout.splitlines() == [
        'compare pointda', 'stopped', 'scontrol requeue 7']


def test_mmdet3d_s_own_train_script_runs_our_config(data, tmp_path):
    import mmdet3d
    from mmengine.utils.dl_utils import mmcv_full_available

    if not mmcv_full_available():
        pytest.skip(
            "mmdet3d's own tools need compiled mmcv: make test-compiled")
    options = dict(OPTIONS, **{
        f'{loader}_dataloader.dataset.data_root': data
        for loader in ('train', 'val', 'test')
    }, **{'stages.phase1.epochs': 1, 'stages.phase2.epochs': [1]})
    run(sys.executable, f'{mmdet3d.__path__[0]}/.mim/tools/train.py', M2S,
        '--work-dir', tmp_path, *common.words(options), cwd=tmp_path)
    last = weights(tmp_path / 'epoch_2.pth')
    assert changed(weights(tmp_path / 'epoch_1.pth'), last) == {
        key for key in last if '.adapters.' in key}
