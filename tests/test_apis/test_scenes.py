"""Scenes, from two folders of tiles to the same tiles with their classes."""
import csv
import json
import sys

import laspy
import numpy as np
import pytest
import torch
from mmdet3d.registry import MODELS
from plyfile import PlyData
from sklearn.metrics import jaccard_score

from mmdas import apis
from mmdas.apis.pairs import pair_config
from mmdas.datasets import Cloud
from mmdas.datasets.las_writer import rewrite_las
from mmdas.datasets.scenes import as_scene
from mmdas.engine import build_config
from mmdas.errors import MMDASError
from mmdas.models import SceneSegmentor, View
from mmdas.models.scene_views import SceneMix
from mmdas_command import main
from tests.common import ROOT, changed, run, shape, weights, words
from tests.scenes import QUICK, TREE, tile, write_regions, write_tile
from tests.writers import write_ply
from tools.answer import answer


@pytest.fixture(scope='module')
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp('scenes')
    write_regions(root)
    adapt(root, root / 'run', epochs=24, report=True)
    return root


def adapt(root, work_dir, target=None, epochs=3, report=False, **options):
    return apis.adapt(
        root / 'classified', target or root / 'new-region', work_dir,
        class_map=root / 'classes.yaml', preset='small', epochs=epochs,
        cfg_options=QUICK | {'report': report,
                             'default_hooks.checkpoint.interval': 1},
        **options)


def predict(root, *paths, out):
    main(['predict', str(root / 'run/model.pth'), *map(str, paths), '--out',
          str(out)])


def test_tiles_come_back_whole_and_score_as_the_run_said(root, tmp_path):
    predict(root, root / 'new-region', out=tmp_path)
    truth, found = [], []
    for name in ('0.laz', '1.laz'):
        old, new = (laspy.read(folder / name)
                    for folder in (root / 'new-region', tmp_path))
        for field in set(old.point_format.dimension_names) - {
                'classification'}:
            assert np.array_equal(old[field], new[field]), field
        assert np.array_equal(old.header.offsets, new.header.offsets)
        assert 1 / 3 <= new.confidence.min() <= new.confidence.max() <= 1
        truth += list(old.classification)
        found += list(new.classification)
    miou = 100 * jaccard_score(truth, found, average='macro')
    result = json.loads((root / 'run/result.json').read_text())
    scored = apis.score(root / 'run/model.pth', root / 'new-region',
                        class_map=root / 'classes.yaml')
    tested = apis.test(build_config(root / 'run/config.py', cfg_options=dict(
        work_dir=str(tmp_path / 'test'))), str(root / 'run/model.pth'))
    assert miou > 85
    for metrics in (result['metrics'], scored['metrics'], tested):
        assert metrics['miou'] == pytest.approx(miou, abs=0.01)
    assert abs(result['estimated_accuracy'] -
               result['metrics']['accuracy/top1']) < 10
    assert 'points of mean IoU' in result['verdict']
    assert 'IoU by class' in (root / 'run/report.html').read_text()


def test_feet_arrays_ply_and_bin_get_the_same_labels(root, tmp_path):
    xyz = tile(20)[0].round(2) + 0.005
    inferencer = apis.CloudInferencer(root / 'run/model.pth')
    order = np.random.default_rng(0).permutation(len(xyz))
    given = np.r_[xyz[order], [[np.nan] * 3]]
    labels = inferencer(given)['predictions'][0]['labels']
    assert labels[-1] == -1
    expected = np.take(inferencer.settings['codes'], labels[order.argsort()])

    write_tile(tmp_path / 'in/feet.las', xyz * 3937 / 1200, epsg=2263)
    step = 64 * inferencer.settings['grid']
    local = (xyz - xyz[0] // step * step).astype('f4')
    write_ply(tmp_path / 'in/room.ply', local)
    (tmp_path / 'in/velodyne').mkdir()
    np.c_[local, 0 * local[:, 0]].tofile(tmp_path / 'in/velodyne/0.bin')
    predict(root, tmp_path / 'in', out=tmp_path / 'out')
    feet = laspy.read(tmp_path / 'out/feet.las')
    assert feet.header.parse_crs().to_epsg() == 2263
    for found in (
            feet.classification,
            PlyData.read(tmp_path / 'out/room.ply')['vertex']['scalar_label'],
            np.fromfile(tmp_path / 'out/velodyne/0.label', '<u4')):
        assert (found == expected).mean() > 0.99


def test_no_seam_shows_between_blocks(root, monkeypatch):
    inferencer = apis.CloudInferencer(root / 'run/model.pth')
    scene = as_scene(Cloud(tile(21, width=80)[0]),
                     inferencer.settings['grid'], 'z', 'm')
    whole = inferencer.label_scene(scene)
    monkeypatch.setattr(SceneSegmentor, 'block', 3000)
    monkeypatch.setattr('mmdas.datasets.scenes._REGION', 20_000)
    cut = inferencer.label_scene(scene)
    assert (cut['labels'] == whole['labels']).mean() > 0.998
    assert np.abs(cut['confidences'] - whole['confidences']).mean() < 0.003


def test_a_stopped_prediction_continues(root, tmp_path, monkeypatch):
    label, seen = apis.CloudInferencer.label_scene, []

    def stopping(self, scene, *args):
        seen.append(scene.id[-5:])
        if len(seen) == 2:
            raise KeyboardInterrupt
        return label(self, scene, *args)

    monkeypatch.setattr(apis.CloudInferencer, 'label_scene', stopping)
    with pytest.raises(KeyboardInterrupt):
        predict(root, root / 'new-region', out=tmp_path)
    predict(root, root / 'new-region', out=tmp_path)
    assert seen == ['0.laz', '1.laz', '1.laz']
    with open(tmp_path / 'predictions.csv') as file:
        assert len(list(csv.DictReader(file))) == 6


def test_processes_share_the_training_and_the_tiles(root, tmp_path):
    run(ROOT / 'tools/dist_train.sh', root / 'run/config.py', 2, '--epochs', 2,
        '--work-dir', tmp_path / 'two', *words(dict(report=False)))
    result = json.loads((tmp_path / 'two/result.json').read_text())
    assert result['processes'] == 2
    assert np.sum(result['confusion_matrix']) == 2 * 6 * 40**2
    run(sys.executable, '-m', 'torch.distributed.run', '--standalone',
        '--local-addr=127.0.0.1', '--nproc-per-node=2', '-m', 'mmdas',
        'predict', root / 'run/model.pth', root / 'new-region', '--out',
        tmp_path / 'shared')
    predict(root, root / 'new-region', out=tmp_path / 'alone')
    for name in ('0.laz', '1.laz', 'predictions.csv'):
        assert len({(tmp_path / folder / name).read_bytes()
                    for folder in ('shared', 'alone')}) == 1


def test_target_labels_change_no_weight_and_a_run_resumes(root, tmp_path):
    for i in range(2):
        xyz, classes = tile(10 + i, density=6)
        write_tile(tmp_path / f'scrambled/{i}.laz', xyz,
                   classes[::-1] if i else None)
    adapt(root, tmp_path / 'a')
    adapt(root, tmp_path / 'b', tmp_path / 'scrambled')
    first = weights(tmp_path / 'a/model.pth')
    assert not changed(first, weights(tmp_path / 'b/model.pth'))
    for name in ('model.pth', 'epoch_3.pth', 'result.json'):
        (tmp_path / 'a' / name).unlink()
    adapt(root, tmp_path / 'a', resume=True)
    assert not changed(first, weights(tmp_path / 'a/model.pth'))


def test_other_methods_and_a_model_alone_adapt(root, tmp_path):
    adapt(root, tmp_path / 'dacs', method='dacs', epochs=2)
    moved = changed(*(weights(tmp_path / 'dacs' / name)
                      for name in ('phase1.pth', 'model.pth')))
    assert moved and all('adapters' in name for name in moved)
    result = apis.adapt_model(
        root / 'run/model.pth', root / 'new-region', tmp_path / 'from',
        class_map=root / 'classes.yaml', epochs=1, cfg_options={
            'report': False, 'train_dataloader.sampler.clouds_per_epoch': 8})
    assert result['metrics']['miou'] > 80 and result['circles']
    with pytest.raises(MMDASError, match='das is made for single objects'):
        adapt(root, tmp_path / 'das', method='das')


def test_regions_and_partly_labelled_files_answer(root, tmp_path):
    table = apis.ask(root / 'run', 8, tmp_path / 'ask.csv')
    answer(root / 'run', table)
    with open(table) as file:
        rows = list(csv.DictReader(file))
    hidden = 0
    for name in ('0.laz', '1.laz'):
        xyz = laspy.read(root / 'new-region' / name).xyz
        gaps = np.array([
            np.linalg.norm(xyz - [float(row[x]) for x in 'xyz'], axis=1) /
            float(row['radius']) for row in rows if row['file'] == name
        ]).reshape(-1, len(xyz))
        assert (gaps.min(1) < 0.4).all()
        hidden += (gaps <= 1).any(0).sum()
    result = adapt(root, tmp_path / 'a', answers=table, epochs=24)
    assert result['epochs'] == 4 and 'loss_answers' in result['curves']
    assert np.sum(result['confusion_matrix']) == pytest.approx(
        2 * 9600 - hidden, abs=2)

    xyz, classes = tile(10, density=6)
    write_tile(tmp_path / 'mine/0.las', xyz, classes * (classes == TREE))
    result = adapt(root, tmp_path / 'b', answers=tmp_path / 'mine', epochs=24)
    assert np.sum(result['confusion_matrix']) == 9600


def test_the_plan_reads_grid_density_and_fields_from_the_data(root, tmp_path):
    def plan(bright):
        for name, seed, sign in (('a', 0, 1), ('b', 1, bright)):
            xyz, classes = tile(seed, density=20 if name == 'a' else 2.6)
            las = laspy.read(write_tile(tmp_path / f'{name}/0.las', xyz,
                                        classes))
            las.intensity = (seed + 1) * (
                500 + sign * 90 * (classes == TREE) + np.arange(len(xyz)) % 50)
            las.write(tmp_path / f'{name}/0.las')
        return pair_config(tmp_path / 'a', tmp_path / 'b', preset='small',
                           grid=0.5).decisions

    agreed = plan(1)
    assert agreed.fields == ['above_ground', 'intensity']
    assert 0.4 < agreed.source.cropper.keep < 0.6
    assert agreed.codes == [2, 5, 6] and plan(-1).fields == ['above_ground']


def test_scenes_and_objects_are_not_mistaken(root, trained, folders):
    scenes = apis.CloudInferencer(root / 'run/model.pth')
    for cloud, message in ((shape(1), 'like one object'),
                           (shape(1) * 1000, 'metres apart')):
        with pytest.raises(MMDASError, match=message):
            scenes(cloud)
    with pytest.raises(MMDASError, match='0.laz: it looks like a scene'):
        apis.CloudInferencer(trained / 'model.pth')(root / 'classified')
    with pytest.raises(MMDASError, match='is a scene, and .*cad has no'):
        pair_config(folders[0], root / 'new-region', preset='small')
    with pytest.raises(MMDASError, match='use a model of objects'):
        pair_config(root / 'classified', folders[1], preset='small')
    assert pair_config(root / 'classified', root / 'new-region', task='parts',
                       preset='small').task == 'segmentation'


def test_a_tile_past_the_limit_is_refused_by_its_header(root, tmp_path):
    data = bytearray(write_tile(tmp_path / 'a.laz', *tile(0)).read_bytes())
    data[247:255] = (10**9).to_bytes(8, 'little')
    (tmp_path / 'a.laz').write_bytes(data)
    with pytest.raises(SystemExit, match='the limit is 250,000,000'):
        predict(root, tmp_path / 'a.laz', out=tmp_path / 'out')


def test_withheld_points_and_extra_fields_survive_a_rewrite(tmp_path):
    las = laspy.read(write_tile(tmp_path / 'a.las', *tile(0), point_format=1))
    las.add_extra_dim(laspy.ExtraBytesParams('confidence', 'u1'))
    las.confidence, las.withheld = las.user_data, las.user_data == 3
    las.write(tmp_path / 'a.las')
    rewrite_las(tmp_path / 'a.las', tmp_path / 'b.las', dict(
        classification=np.full(len(las), 9), confidence=np.ones(len(las))),
        lambda name, *_: f'old_{name}')
    new = laspy.read(tmp_path / 'b.las')
    assert np.array_equal(new.classification,
                          np.where(las.withheld, las.classification, 9))
    assert np.array_equal(new.old_confidence, las.confidence)
    assert np.array_equal(new.withheld, las.withheld)


def test_mixing_joins_the_halves_of_both_domains():
    views = {name: View(torch.rand(2, 40, 3) + 9 * i, torch.full((2, 40), i),
                        weights=torch.ones(2, 40))
             for i, name in enumerate(['source', 'pseudo'])}
    mixed, = SceneMix()(views).values()
    left, right = mixed.labels.chunk(2, 1)
    assert left[:, 0].tolist() == [0, 0, 1, 1] and (left + right == 1).all()
    assert mixed.points[:, :20, 0].max() <= 0 <= mixed.points[:, 20:, 0].min()
    assert mixed.points.abs().max() < 1


def test_the_backbone_serves_mmdet3d_s_segmentor():
    from mmdet3d.structures import Det3DDataSample, PointData

    model = MODELS.build(build_config(
        ROOT / 'configs/reuse/s3dis_voxels.py').model)
    points = torch.rand(2, 500, 9)
    samples = [Det3DDataSample(gt_pts_seg=PointData(
        pts_semantic_mask=(x[:, 3] > 0.5).long())) for x in points]
    optimizer, losses = torch.optim.Adam(model.parameters(), 0.01), []
    for _ in range(15):
        loss = model.loss(dict(points=list(points)),
                          samples)['decode.loss_sem_seg']
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    assert losses[-1] < losses[0] / 3


def test_data_check_knows_scenes(root, tmp_path, capsys):
    main(['data', 'check', str(root / 'classified'), '--out',
          str(tmp_path / 'sheet.png')])
    assert '2 usable scene(s)' in capsys.readouterr().out
