"""Whole runs on one process."""
import filecmp
import json
import shutil

import h5py
import numpy as np
import pytest
import torch
from filelock import FileLock
from tensorboard.backend.event_processing.event_accumulator import (
    EventAccumulator,
)

from mmdas.errors import MMDASError
from tests.common import SELECT_ALL, changed, save, tiny_adapt, weights

OPTIONS = SELECT_ALL | {
    'stages.phase1.epochs': 2,
    'stages.phase2.epochs': [2, 1],
    'default_hooks.logger.interval': 1,
}


def das(domains, folder, options=None, **kwargs):
    return tiny_adapt(*domains, folder, OPTIONS | (options or {}), epochs=None,
                      **kwargs)


@pytest.fixture(scope='module')
def finished(domains, tmp_path_factory):
    das(domains, folder := tmp_path_factory.mktemp('run'))
    return folder


def test_phase_1_trains_all_but_the_adapters_and_phase_2_only_them(finished):
    first, second, last = (weights(finished / name) for name in (
        'epoch_1.pth', 'phase1.pth', 'model.pth'))
    adapters = {key for key in last if '.adapters.' in key}
    assert len(adapters) == 25
    assert changed(first, second) == set(last) - adapters
    assert changed(second, last) == adapters


def test_the_logged_rate_follows_the_stages(finished):
    events = EventAccumulator(str(next(finished.glob('*/vis_data')))).Reload()
    rates = [event.value for event in events.Scalars('lr')]
    assert rates == pytest.approx(np.repeat([1, 0.5, 1, 0.5, 1], 3) * 1e-3)
    assert len(events.Scalars('loss_g2l')) == 6
    assert len(events.Scalars('loss_pseudo')) == 9


def test_the_result_agrees_with_the_predictions(finished):
    result = json.loads((finished / 'result.json').read_text())
    header, *rows = (finished / 'predictions.csv').read_text().splitlines()
    hits = [row.split(',')[:2] == [f'test.h5[{i}]', result['classes'][i // 8]]
            for i, row in enumerate(rows[:48])]
    assert header == 'file,label,confidence' and len(rows) == 2 * 48
    assert result['metrics']['accuracy/top1'] == pytest.approx(100 *
                                                               np.mean(hits))
    assert [sum(circle['counts']) for circle in result['circles']] == [48, 48]
    assert (result['method'], result['seed']) == ('das', 0)


@pytest.mark.parametrize('epoch', [1, 2, 3, 5])
def test_a_resumed_run_ends_bit_for_bit_the_same(domains, finished, tmp_path,
                                                 epoch):
    shutil.copy(finished / f'epoch_{epoch}.pth', tmp_path)
    result = das(domains, tmp_path, resume=True)
    assert not changed(*(weights(d / 'model.pth')
                         for d in (finished, tmp_path)))
    whole = json.loads((finished / 'result.json').read_text())
    assert result['circles'] == whole['circles']
    assert result['curves']['loss'] == whole['curves']['loss']


def test_scrambled_target_labels_change_no_weight(domains, finished, tmp_path):
    target = shutil.copytree(domains[1], tmp_path / 'scans')
    for split in ('train', 'test'):
        with h5py.File(target / f'{split}.h5', 'r+') as file:
            file['label'][:] = np.random.default_rng(0).permutation(
                file['label'])
    das((domains[0], target), tmp_path / 'run')
    assert not changed(weights(finished / 'model.pth'),
                       weights(tmp_path / 'run/model.pth'))


def test_nor_do_its_class_folders(domains, finished,
                                                       tmp_path):
    with h5py.File(domains[1] / 'train.h5') as file:
        for i, cloud in enumerate(file['data']):
            save(tmp_path / f'scans/{["sofa", "bed"][i % 2]}/{i}.npy', cloud)
    das((domains[0], tmp_path / 'scans'), tmp_path / 'run')
    assert not changed(weights(finished / 'model.pth'),
                       weights(tmp_path / 'run/model.pth'))


def test_the_oracle_does_learn_from_the_target_s_labels(domains, tmp_path):
    options = {'train_dataloader.sampler.clouds_per_epoch': 120}
    result = tiny_adapt(*domains, tmp_path, options, method='oracle', epochs=6)
    assert result['metrics']['accuracy/top1'] > 50


def test_a_circle_that_selects_nothing_says_so_and_changes_nothing(
        domains, tmp_path, capsys):
    das(domains, tmp_path, {'stages.phase2.selector.threshold': 1.0,
                            'stages.phase2.selector.min_ratio': 0})
    assert 'labelled 0 of 48 target clouds, too few' in capsys.readouterr().err
    keys = changed(
        weights(tmp_path / 'phase1.pth'), weights(tmp_path / 'model.pth'))
    assert all(key.endswith('.switch') for key in keys)


def test_results_are_never_overwritten(domains, finished, tmp_path):
    shutil.copy(finished / 'model.pth', tmp_path)
    with pytest.raises(MMDASError, match='earlier run'):
        das(domains, tmp_path, resume=True)
    with pytest.raises(MMDASError, match='earlier run.*--resume'):
        das(domains, finished)


def test_a_second_run_in_one_folder_is_refused(domains, tmp_path):
    with FileLock(tmp_path / '.lock'), pytest.raises(MMDASError,
                                                     match='Another run'):
        das(domains, tmp_path)


def test_resuming_a_changed_run_names_the_difference(domains, finished,
                                                     tmp_path):
    shutil.copy(finished / 'epoch_1.pth', tmp_path)
    config = shutil.copy(finished / 'config.py', tmp_path)
    with pytest.raises(MMDASError, match='(?s)dataset.data: .*'
                       'stages.phase1.epochs: was 2, is 3'):
        das(domains[::-1], tmp_path, {'stages.phase1.epochs': 3}, resume=True)
    assert filecmp.cmp(config, finished / 'config.py', shallow=False)


def test_a_loss_that_is_not_finite_reaches_no_checkpoint(domains, tmp_path):
    with pytest.raises(MMDASError, match='loss is (nan|inf) in epoch 1'):
        das(domains, tmp_path, {'stages.phase1.objectives.rec': 1e39})
    assert not list(tmp_path.glob('*.pth'))


def test_checkpoints_hold_no_pickled_object(finished):
    checkpoint = torch.load(finished / 'epoch_3.pth', weights_only=True)
    assert len(checkpoint['pseudo_labels']['selections']['pseudo'][0]) == 48
