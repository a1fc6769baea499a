import numpy as np
import pytest
import torch

from mmdas.models import DAPSNeck, Objective, View
from mmdas.visualization import examples, probes
from mmdas.visualization.feature_map import embed
from mmdas.visualization.gallery import MAX_POINTS, Cloud, Gallery
from mmdas.visualization.predicted import example_rows

from .parts import load, predicted, tiny_model


def test_kept_points_are_those_of_the_last_training_pass():
    model, points = tiny_model(2), torch.randn(3, 32, 3)
    masks = probes.kept_mask(model, model.backbone, View(points))
    assert model.training

    *_, last = model.eval()._passes(dict(target=View(points)),
                                    [Objective(['target'])])
    for cloud, mask, kept in zip(points, masks, last['target'].points,
                                 strict=True):
        assert mask.sum() == 18
        assert sorted(cloud[mask].tolist()) == sorted(kept.tolist())


def test_an_untrained_neck_is_not_shown():
    model = tiny_model(2)
    assert probes.has_choice(model)
    model.neck = DAPSNeck([8, 8], 16, 8, 8)
    assert not probes.has_choice(model)


def test_least_confident_come_first(write_domain):
    target = load(write_domain('scans', [0, 0, 1], ['a', 'b']), ['a', 'b'])
    gallery = examples.least_confident(
        predicted(target, [[.9, .1], [.3, .7], [.4, .6]]), ['a', 'b'])

    assert [(cloud.title, cloud.note) for cloud in gallery.clouds] == [
        ('Predicted b, 60% (right)', 'scans.h5[2]'),
        ('Predicted b, 70%, labelled a', 'scans.h5[1]'),
        ('Predicted a, 90% (right)', 'scans.h5[0]')]


def test_examples_cover_rare_classes(write_domain):
    labels, names = [0] * 20 + [1, 2], ['a', 'b', 'c']
    target = predicted(load(write_domain('scans', labels, names), names),
                       np.eye(3)[[0] * 22])
    assert target.truth[example_rows(target, 4)].tolist() == [0, 1, 2, 0]


def test_views_of_a_shape_share_their_frame():
    large = np.linspace([0, 0, 100], [0, 0, 104], 5000)
    small = large[:2500]
    gallery = Gallery('', '', '', [Cloud(large, large, ''),
                                   Cloud(small, small, '')], views=2)
    (first, floor), (second, _) = gallery.framed()

    assert len(first.points) == MAX_POINTS and floor == -1
    assert first.points[:, 2].max() == 1
    assert second.points[:, 2].max() == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize('count', [1, 2, 7, 8, 30])
@pytest.mark.parametrize('noise', [0, 1])
def test_any_features_have_a_map(count, noise):
    places = embed(noise * np.random.default_rng(0).normal(size=(count, 16)))
    assert places.shape == (count, 2) and np.isfinite(places).all()


def test_the_map_keeps_clusters_apart():
    groups = np.arange(60) % 3
    places = embed(20 * np.eye(16)[groups] +
                   np.random.default_rng(0).normal(size=(60, 16)))
    distances = np.linalg.norm(places[:, None] - places, axis=-1)
    assert (groups[distances.argsort()[:, 1]] == groups).all()
