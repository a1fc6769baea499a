import csv
import json
import shutil

import numpy as np
import pytest
from plyfile import PlyData

from mmdas import apis
from mmdas.errors import DataError, MMDASError
from mmdas_command import main
from tests import common
from tests.common import TINY, changed, save, shape, tiny_adapt, weights


def rows(path):
    with open(path, encoding='utf-8') as file:
        return list(csv.DictReader(file))


def test_30_files_per_class_label_a_flat_folder(trained):
    answers = rows(trained / 'predictions.csv')
    assert len(answers) == 30
    assert np.mean([r['file'].startswith(r['label']) for r in answers]) >= 0.9
    assert json.loads((trained / 'result.json').read_text())['metrics'] == {}


def test_a_target_that_lies_down_is_stood_up(folders, tmp_path, capsys):
    result = tiny_adapt(*folders, tmp_path, method='source-only', epochs=1,
                        source_up=None, target_up=None)
    assert result['plan']['target']['up'] == 'y'
    assert 'z in the source and y in the target' in capsys.readouterr().out


def test_the_bad_files_of_both_domains_come_in_one_error(
        folders, tmp_path, capsys):
    cad, scans = (shutil.copytree(f, tmp_path / f.name) for f in folders)
    (cad / 'chair/part.STEP').write_text('ISO-10303-21;')
    (scans / 'cut.ply').write_text('ply\nformat ascii 1.0\n')
    with pytest.raises(DataError, match='(?s)2 file.*part.STEP.*cut.ply'):
        tiny_adapt(cad, scans, tmp_path / 'run')
    result = tiny_adapt(cad, scans, tmp_path / 'run', skip_bad=True,
                        method='source-only', epochs=1)
    assert result['clouds'] == dict(source=90, target=30, predicted=30)
    assert 'left out' in capsys.readouterr().err


@pytest.mark.parametrize('options, message', [
    (dict(classes=['chair', 'stool']),
     "no class 'stool'.*cabinet, chair, table"),
    (dict(classes=['chair']), 'two or more'),
    (dict(method='oracle'), 'no labelled clouds'),
])
def test_faulty_options_name_the_way_out(folders, tmp_path, options, message):
    with pytest.raises(MMDASError, match=message):
        tiny_adapt(*folders, tmp_path, **options)


def test_a_source_must_have_labels(folders, tmp_path):
    with pytest.raises(DataError, match='scans has no labels'):
        tiny_adapt(folders[1], folders[0], tmp_path / 'run')


def test_source_classes_that_would_merge_are_refused(folders, tmp_path):
    cad = shutil.copytree(folders[0], tmp_path / 'cad')
    for name in ('m8-a', 'M8_A'):
        save(cad / name / '0.npy', shape(0))
    with pytest.raises(DataError, match="'M8_A' and 'm8-a'"):
        tiny_adapt(cad, folders[1], tmp_path / 'run')


def test_keep_size_tells_apart_what_differs_only_in_size(tmp_path):
    for name, size in dict(small=0.3, large=1).items():
        for i in range(10):
            save(tmp_path / f'cad/{name}/{i}.npy', shape(2, i) * size * 1000)
            save(tmp_path / f'scans/{name}/{i}.npy', shape(2, 20 + i) * size)
    result = tiny_adapt(tmp_path / 'cad', tmp_path / 'scans', tmp_path / 'run',
                        {'train_dataloader.sampler.clouds_per_epoch': 120},
                        method='source-only', keep_size=True, source_unit='mm',
                        target_unit='m')
    assert result['metrics']['accuracy/top1'] >= 95
    inferencer = apis.CloudInferencer(tmp_path / 'run/model.pth', unit='cm')
    answers = inferencer([shape(2, 50) * 30,
                          shape(2, 50) * 100])['predictions']
    assert [answer['label'] for answer in answers] == ['small', 'large']


def test_known_classes_make_an_open_set(domains, tmp_path):
    result = tiny_adapt(*domains, tmp_path, method='os-das',
                        known=['chair', 'bed'],
                        classes=['bed', 'chair', 'lamp', 'sofa'])
    assert result['classes'] == ['bed', 'chair', 'unknown']
    assert result['clouds'] == dict(source=16, target=32, predicted=32)
    assert np.sum(result['confusion_matrix'], 1).tolist() == [8, 8, 16]
    assert {'hos', 'os_star', 'unk'} < set(result['metrics'])
    assert result['circles'][0]['counts'][2] > 0
    assert apis.CloudInferencer(tmp_path / 'model.pth').classes[2] == 'unknown'


def test_a_model_adapts_to_a_new_target_without_its_source(
        trained, folders, tmp_path):
    options = {k: v for k, v in TINY.items() if not k.startswith('val')}
    main(['adapt', '--from', str(trained / 'model.pth'), str(folders[0]),
          '--target-up', 'z', '--epochs', '2', '--work-dir', str(tmp_path),
          '--method', 'das',
          *common.words(options | common.SELECT_ALL)])
    keys = changed(
        weights(trained / 'model.pth'), weights(tmp_path / 'model.pth'))
    assert len(keys) == 20 and all('.adapters.' in key for key in keys)
    result = json.loads((tmp_path / 'result.json').read_text())
    assert result['metrics_before']['accuracy/top1'] >= 90


def test_per_point_labels_train_a_segmentor_that_labels_every_point(tmp_path):
    points, parts = zip(*map(common.body, range(8)), strict=True)
    for name in ('a', 'b'):
        common.write_h5(tmp_path / f'{name}/train.h5', points, parts)
    result = tiny_adapt(
        tmp_path / 'a', tmp_path / 'b', tmp_path / 'run', {
            'train_dataloader.sampler.clouds_per_epoch': 120,
            'optim_wrapper.optimizer.lr': 0.01,
            'stages.phase2.lr': 1e-3
        }, method='dacs', epochs=8)
    assert result['metrics']['miou'] > 50 and sum(
        result['circles'][0]['counts'])

    cloud, truth = common.body(99, 3000)
    cloud = cloud * 500 + [4e6, 5e5, 0]
    cloud[7] = np.nan
    save(tmp_path / 'new/body.npy', cloud)
    main(['predict', str(tmp_path / 'run/model.pth'), str(tmp_path / 'new'),
          '--out', str(tmp_path / 'parts.csv')])
    vertex = PlyData.read(tmp_path / 'parts/body.npy.ply')['vertex']
    np.testing.assert_array_equal(np.c_[vertex['x'], vertex['y'], vertex['z']],
                                  cloud)
    assert vertex['label'][7] == -1 and np.mean(vertex['label'] == truth) > 0.6
    assert {row['label']
            for row in rows(tmp_path / 'parts.csv')} == set('01234567')
