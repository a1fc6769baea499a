"""What `mmdas adapt` does when it is given only two folders."""
import json
import shutil

import pytest
import torch

from mmdas import apis
from mmdas.datasets.synthetic import write_demo_task
from mmdas_command import main
from tests.common import TINY, changed, save, shape, tiny_adapt, weights, words

LONGER = {'train_dataloader.sampler.clouds_per_epoch': 120}


@pytest.fixture(scope='module')
def labelled(folders, tmp_path_factory):
    """The scans in class folders, and in the wrong class folders."""
    root = tmp_path_factory.mktemp('labelled')
    names = sorted(path.name for path in folders[0].iterdir())
    for shift, kind in enumerate(['right', 'wrong']):
        for i, name in enumerate(names):
            (folder := root / kind / names[i - shift]).mkdir(parents=True)
            for path in folders[1].glob(f'{name}_*'):
                shutil.copy(path, folder)
    return root


def test_target_labels_change_the_score_alone(folders, labelled, tmp_path):
    right, wrong = (
        tiny_adapt(folders[0], labelled / kind, tmp_path / kind, LONGER,
                   method=None, epochs=11, target_up='y')
        for kind in ('right', 'wrong'))
    assert right['method'] == 'das-plus' and not right['warnings']
    assert right['self_training']['kept']
    assert not changed(weights(tmp_path / 'right/model.pth'),
                       weights(tmp_path / 'wrong/model.pth'))
    assert right['metrics']['accuracy/top1'] >= 90
    assert wrong['metrics']['accuracy/top1'] <= 10
    assert right['estimated_accuracy'] == wrong['estimated_accuracy'] > 70
    gauges = [torch.load(tmp_path / f'{kind}/model.pth')['gauge']
              for kind in ('right', 'wrong')]
    torch.testing.assert_close(*gauges, rtol=0, atol=0)
    assert 'Do not rely' in wrong['verdict']
    assert 'Do not rely' not in right['verdict']


def test_one_class_for_all_gets_a_warning(
        folders, tmp_path, capsys):
    (tmp_path / 'same').mkdir()
    for i in range(30):
        shutil.copy(folders[0] / 'chair/0.npy', tmp_path / f'same/{i}.npy')
    main(['adapt', str(folders[0]), str(tmp_path / 'same'), '--epochs', '2',
          '--preset', 'small', '--source-up', 'z', '--target-up', 'z',
          '--work-dir', str(tmp_path / 'run'), *words(TINY)])
    result = json.loads((tmp_path / 'run/result.json').read_text())
    assert 'collapsed' in result['warnings'][0]
    assert result['warnings'][0] in capsys.readouterr().err


def test_known_classes_choose_the_open_set_form(domains, tmp_path):
    result = tiny_adapt(*domains, tmp_path, method=None, epochs=2,
                        known=['chair', 'bed'])
    assert result['method'] == 'os-das-plus'
    assert len(result['circles'][0]['counts']) == 3


def test_an_open_set_gets_no_estimate(tmp_path):
    domains = write_demo_task(tmp_path / 'task', 12, 96)
    result = tiny_adapt(*domains, tmp_path / 'run', LONGER, method=None,
                        epochs=6, known=['chair', 'bed'])
    assert result['clouds']['predicted'] >= 30
    assert 'unknown class' in result['estimate']['withheld']
    assert result['estimated_accuracy'] is None


@pytest.mark.parametrize('kinds, kept', [((1, 2, 5), True), ((2, ), False)])
def test_a_model_self_trains_alone_unless_the_target_is_lopsided(
        trained, tmp_path, kinds, kept):
    for kind in kinds:
        for i in range(36 // len(kinds)):
            save(tmp_path / f'new/{kind}_{i}.npy', shape(kind, 200 + i))
    result = apis.adapt_model(
        trained / 'model.pth', tmp_path / 'new', tmp_path / 'run',
        target_up='z', epochs=4,
        cfg_options={k: v for k, v in TINY.items() if k[:3] != 'val'})
    assert result['self_training']['kept'] == kept
    assert bool(changed(weights(trained / 'model.pth'),
                        weights(tmp_path / 'run/model.pth'))) == kept


def test_a_small_target_resumes_without_self_training(domains, tmp_path):
    runs = [tmp_path / 'whole', tmp_path / 'resumed']
    tiny_adapt(*domains, runs[0], method=None, epochs=5)
    runs[1].mkdir()
    shutil.copy(runs[0] / 'epoch_4.pth', runs[1])
    result = tiny_adapt(*domains, runs[1], method=None, epochs=5, resume=True)
    assert not result['self_training']['kept'] and not result['circles']
    assert result['metrics_before'] == result['metrics']
    assert not changed(*(weights(run / 'model.pth') for run in runs))
