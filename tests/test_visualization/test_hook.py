import numpy as np
import pytest
import torch
from mmengine.config import Config
from mmengine.runner import Runner
from PIL import Image

from mmdas.errors import MMDASError
from mmdas.models.layers import Adapter
from mmdas.visualization import CloudVisualizationHook, hook

from .parts import load, tiny_model

CLASSES = ['bed', '椅子']


def runner_for(model, dataset, folder, visualizer='CloudVisualizer'):
    return Runner(
        model, str(folder / 'work'), default_scope='mmdet3d',
        test_dataloader=dict(
            dataset=dataset, batch_size=2,
            sampler=dict(type='DefaultSampler', shuffle=True)),
        test_cfg={}, test_evaluator=dict(type='DomainMetric'),
        visualizer=dict(type=visualizer, vis_backends=[
            dict(type='LocalVisBackend')]),
        custom_hooks=[dict(type='CloudVisualizationHook',
                           out_dir=str(folder / 'shown'))],
        cfg=Config(dict(stages=dict(
            phase1=dict(epochs=1, sampling=True, adapters=False)))),
        experiment_name=folder.name, log_level='ERROR')


@pytest.mark.parametrize('segments, extra', [(False, 'kept_points'),
                                             (True, 'parts')])
def test_figures_are_written(write_domain, tmp_path, segments, extra):
    labels = np.arange(96).reshape(3, 32) % 2 if segments else [0, 1, 1]
    dataset = load(write_domain('scans', labels, CLASSES), CLASSES)
    model = tiny_model(2, neck=not segments, segments=segments)
    runner_for(model, dataset, tmp_path).test()

    files = list((tmp_path / 'shown').glob('*.png'))
    assert {file.stem for file in files} == {
        'confusion_matrix', 'per_class', 'tsne', 'least_confident', extra}
    for file in files:
        pixels = np.array(Image.open(file))
        recorded = next(tmp_path.glob(f'work/**/{file.stem}_0.png'))
        assert (pixels == np.array(Image.open(recorded))).all()
        assert (np.ptp(pixels, axis=2) > 60).any()


def test_predictions_return_to_their_clouds(write_domain, tmp_path,
                                            monkeypatch):
    dataset = load(write_domain('scans', [0, 1] * 4, CLASSES), CLASSES)
    model, drawn = tiny_model(2), []
    monkeypatch.setattr(CloudVisualizationHook, '_draw',
                        lambda self, runner, target: drawn.append(target))
    runner = runner_for(model, dataset, tmp_path)
    runner.test()

    clouds = torch.from_numpy(dataset.domain.points(np.arange(8)))
    np.testing.assert_allclose(
        drawn[0].features,
        model.eval().backbone(clouds)['global_feat'].detach(), atol=1e-5)
    for backbone, on in ((hook._sampling_backbone(runner), False),
                         (model.backbone, True)):
        assert {m.enabled for m in backbone.modules()
                if isinstance(m, Adapter)} == {on}


def test_another_visualizer_is_refused(write_domain, tmp_path):
    dataset = load(write_domain('scans', [0, 1], CLASSES), CLASSES)
    with pytest.raises(MMDASError, match='CloudVisualizer'):
        runner_for(tiny_model(2), dataset, tmp_path, 'Visualizer').test()
