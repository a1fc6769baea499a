"""Swapping the network, starting from another, and where it runs."""
import shutil

import numpy as np
import pytest
import torch
from mmengine.device import utils

from mmdas import apis
from mmdas.apis.compare import make_plan, records
from mmdas.apis.compare.plan import Cell
from mmdas.apis.pairs import pair_config
from mmdas.engine import build_config, build_runner
from mmdas.engine.config_files import CONFIGS
from mmdas.errors import MMDASError
from mmdas_command import main
from tests import common
from tests.common import TINY, body, changed, tiny_adapt, weights, words


@pytest.fixture(scope='module')
def bodies(tmp_path_factory):
    root = tmp_path_factory.mktemp('bodies')
    for name in ('faust', 'mit'):
        common.write_h5(root / f'{name}.h5', *map(np.array, zip(
            *map(body, range(6)), strict=True)))
    return root / 'faust.h5', root / 'mit.h5'


@pytest.mark.parametrize('backbone, kind', [('pointnet', 'PointNet'),
                                            ('pointnext', 'PointNeXt')])
@pytest.mark.parametrize('data', ['domains', 'bodies'])
def test_the_default_runs_on_each_backbone(backbone, kind, data, request,
                                           tmp_path):
    options = {k: v for k, v in TINY.items() if 'num_points' not in k}
    assert not main([
        'adapt', *map(str, request.getfixturevalue(data)), '--backbone',
        backbone, '--points', '72', '--epochs', '3', '--device', 'cpu',
        '--work-dir', str(tmp_path), *words(options)])
    inferencer = apis.CloudInferencer(tmp_path / 'model.pth')
    assert type(inferencer.model.backbone).__name__ == kind
    assert inferencer.settings['num_points'] == 72
    assert len(inferencer(body(0)[0])['predictions']) == 1


def test_init_loads_what_fits_and_says_what_it_left(trained, domains, tmp_path,
                                                    capsys):
    tiny_adapt(*domains, tmp_path, {'optim_wrapper.optimizer.lr': 1e-30},
               method='source-only', epochs=1, init=trained / 'model.pth')
    assert 'Left to start afresh: head.fc.' in capsys.readouterr().out
    old, new = weights(trained / 'model.pth'), weights(tmp_path / 'model.pth')
    matrices = [key for key in new if new[key].dim() > 1]
    assert [key for key in matrices if new[key].shape != old[key].shape
            or not torch.allclose(new[key], old[key])] == ['head.fc.weight']


def test_init_is_refused_if_nothing_fits(trained, domains, tmp_path):
    with pytest.raises(MMDASError, match='no layer .* fits this PointNet'):
        tiny_adapt(*domains, tmp_path, method='source-only',
                   backbone='pointnet', init=trained / 'model.pth')


def test_testing_takes_the_network_and_its_points_from_the_model(tmp_path):
    data = common.write_pointda(tmp_path / 'data')
    config = CONFIGS / 'das/pointda_m2s.py'
    result = apis.train(build_config(
        config, 'das-plus', 'small', data, 6,
        cfg_options=dict(TINY, work_dir=str(tmp_path / 'run'))))
    scores = apis.test(build_config(
        config, data_root=data, cfg_options=dict(work_dir=str(tmp_path))),
        tmp_path / 'run/model.pth')
    assert scores['confusion_matrix'].tolist() == result['confusion_matrix']


def test_training_does_not_follow_mmengine_to_mps(domains, tmp_path,
                                                  monkeypatch):
    monkeypatch.setattr(utils, 'DEVICE', 'mps')
    monkeypatch.setattr(torch.cuda, 'is_available', lambda: False)
    result = tiny_adapt(*domains, tmp_path, method='source-only', epochs=1)
    assert result['device'].startswith('CPU')
    with pytest.raises(MMDASError, match='cpu or cuda'):
        tiny_adapt(*domains, tmp_path / 'mps', device='mps')


def test_a_loose_file_with_point_labels_makes_no_segmentation(folders,
                                                              tmp_path):
    source = shutil.copytree(folders[0], tmp_path / 'cad')
    np.savetxt(source / 'loose.csv', np.column_stack(body(0)), delimiter=',',
               header='x,y,z,label', comments='')
    assert pair_config(source, folders[1], preset='small',
                       target_up='y').task == 'classification'


def test_a_cut_last_checkpoint_gives_way_to_the_one_before(domains, tmp_path,
                                                           capsys):
    tiny_adapt(*domains, tmp_path, method='source-only', epochs=3)
    whole = weights(tmp_path / 'model.pth')
    last = tmp_path / 'epoch_3.pth'
    last.write_bytes(last.read_bytes()[:-999])
    (tmp_path / 'model.pth').unlink()
    tiny_adapt(*domains, tmp_path, method='source-only', epochs=3, resume=True)
    assert 'epoch_3.pth is damaged' in ''.join(capsys.readouterr())
    assert not changed(whole, weights(tmp_path / 'model.pth'))


def test_resuming_leaves_adam_s_counters_on_the_cpu(domains, tmp_path):
    tiny_adapt(*domains, tmp_path, method='source-only', epochs=1)
    cfg = build_config(tmp_path / 'config.py')
    loaded = build_runner(cfg).load_checkpoint(str(tmp_path / 'epoch_1.pth'),
                                               map_location='meta')
    assert loaded['optimizer']['state'][0]['step'] == 3


def test_compare_keeps_and_hashes_what_a_run_starts_from(trained, domains):
    plan = make_plan(pairs=[list(map(str, domains))], methods=['das'],
                     keep_size=True, source_unit='m', target_unit='mm')
    hashes = set()
    for start in (None, trained / 'model.pth', trained / 'phase1.pth'):
        cfg = plan.config(Cell('das', 'cad→scans', 0), 'small', None, None,
                          dict(load_from=start and str(start)))
        hashes.add(records.fingerprint(cfg)['config'])
    assert len(hashes) == 3
    assert cfg.test_dataloader.dataset.domain.unit == 'mm'


def test_resuming_nothing_still_starts_from_load_from(trained, folders,
                                                      tmp_path):
    options = {'load_from': str(trained / 'model.pth'),
               'optim_wrapper.optimizer.lr': 1e-30}
    tiny_adapt(*folders, tmp_path, options, method='source-only', epochs=1,
               target_up='y', resume=True)
    assert torch.allclose(*(weights(folder / 'model.pth')['head.fc.weight']
                            for folder in (trained, tmp_path)))
