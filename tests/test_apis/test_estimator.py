"""The interface on arrays."""
import pickle

import numpy as np
import pytest
import torch
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.neighbors import KNeighborsClassifier

from mmdas.apis import CloudAdapter, CloudInferencer
from mmdas.errors import DataError
from tests.common import TINY, body, shape

KINDS = {10: 5, 2: 1, 7: 2}  # Labels that sort differently as text.


def adapter(epochs=1, method='source-only', **options):
    return CloudAdapter(method, 'small', epochs, options=dict(
        source_up='z', target_up='z', cfg_options=TINY | {
            'train_dataloader.sampler.clouds_per_epoch': 120}, **options))


def furniture(first):
    labels = list(KINDS) * 8
    return [shape(KINDS[label], first + i, 150 + i)
            for i, label in enumerate(labels)], np.array(labels)


def test_fit_predict_and_embed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv('MMDAS_CACHE', str(tmp_path))
    (source, labels), (target, truth) = furniture(0), furniture(100)
    with pytest.raises(NotFittedError):
        adapter().predict(target)

    model = clone(adapter(6)).fit(source, labels, target)

    assert not list(tmp_path.iterdir())
    assert model.classes_.tolist() == [2, 7, 10]
    scores = model.predict_proba(target)
    np.testing.assert_allclose(scores.sum(1), 1, atol=1e-5)
    right = model.predict(list(map(torch.tensor, target))) == truth
    assert model.score(target, truth) == right.mean() >= 0.9
    assert KNeighborsClassifier(1).fit(model.transform(source), labels).score(
        model.transform(target), truth) >= 0.9
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(model)).predict_proba(target), scores)
    model.save('model.pth')
    answer, = CloudInferencer('model.pth')(target[0])['predictions']
    assert [answer['scores'][name]
            for name in ('2', '7', '10')] == pytest.approx(scores[0], rel=1e-4)


def test_an_open_set_has_a_last_class():
    source, labels = furniture(0)
    model = adapter(2, 'os-das', known=['c10', 'c2']).fit(
        source, [f'c{label}' for label in labels], source)
    assert model.classes_.tolist() == ['c10', 'c2', 'unknown']
    assert model.predict_proba(source[:2]).shape == (2, 3)


def test_a_label_for_each_point():
    clouds, parts = zip(*(body(i, 100 + i) for i in range(6)), strict=True)
    labels = [np.where(x == 3, -1, 5 * (x > 3)) for x in parts]
    model = adapter(3).fit(clouds, labels, clouds)
    assert model.classes_.tolist() == [0, 5]
    assert list(map(len, model.predict(clouds))) == list(map(len, clouds))
    assert model.score(clouds, labels) > 0.9


@pytest.mark.parametrize('clouds, labels, cause', [
    (shape(0), ['a'], r'source_clouds\[0\] has the shape \(3,\)'),
    ([shape(0)] * 2, ['a'], '1 labels for 2 source clouds'),
    ([shape(0)], [[0, 1]], '200 points and 2 labels'),
    ([], [], 'source_clouds is empty'),
])
def test_what_does_not_fit_is_named(clouds, labels, cause):
    with pytest.raises(DataError, match=cause):
        adapter().fit(clouds, labels, [shape(1)])
