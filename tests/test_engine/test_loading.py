"""The workers that training on a GPU gets."""
import multiprocessing

import pytest

from mmdas.engine import loading, runner
from tests.common import SELECT_ALL, changed, tiny_adapt, weights


def test_workers_change_no_weight_and_end_with_the_run(domains, tmp_path,
                                                       monkeypatch):
    tiny_adapt(*domains, tmp_path / 'alone', SELECT_ALL)
    before, stack = set(multiprocessing.active_children()), loading._as_arrays

    def in_a_worker(samples):
        (tmp_path / multiprocessing.current_process().name).touch()
        return stack(samples)

    monkeypatch.setattr(loading, '_as_arrays', in_a_worker)
    monkeypatch.setattr(loading, '_spare_cores', lambda: 2)
    monkeypatch.setattr(runner, 'on_gpu', lambda: True)
    tiny_adapt(*domains, tmp_path / 'helped',
               SELECT_ALL | dict(cuda_graphs=False))
    assert len(list(tmp_path.glob('*Process-*'))) == 2
    assert set(multiprocessing.active_children()) == before
    assert not changed(weights(tmp_path / 'alone/model.pth'),
                       weights(tmp_path / 'helped/model.pth'))


@pytest.mark.parametrize('cores, given', [
    (0, {}), (9, dict(num_workers=0)), (9, dict(collate_fn={})),
    (9, dict(dataset=dict(type='S3DISSegDataset')))])
def test_other_loaders_are_left_alone(cores, given, monkeypatch):
    monkeypatch.setattr(loading, '_spare_cores', lambda: cores)
    loader = dict(dataset=dict(type='DomainPairDataset')) | given
    assert loading.with_workers(loader) is loader
