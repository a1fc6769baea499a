"""Odd sizes, slips in the config, and what a crash leaves behind."""
import shutil

import h5py
import pytest
import torch
from mmengine.optim import OptimWrapper

from mmdas.errors import MMDASError
from tests.common import SELECT_ALL, changed, save, shape, tiny_adapt, weights

# The papers' epochs, which end with the shorter domain.
UNCYCLED = {'train_dataloader.sampler.clouds_per_epoch': None}


def write_pair(root, class_sizes, scans):
    for kind, size in enumerate(class_sizes):
        for i in range(size):
            save(root / f'cad/class{kind}/{i}.npy', shape(kind, i))
    for i in range(scans):
        save(root / f'scans/{i}.npy', shape(i, 50 + i))
    return root / 'cad', root / 'scans'


@pytest.mark.parametrize('class_sizes, scans, options', [
    ((1, 1), 2, UNCYCLED | {'report': True}),
    # Batches hold 6 clouds in training, 24 in relabelling and 32 in scoring.
    ((4, 3), 97, UNCYCLED),
    ((8, 1), 5, {}),
], ids=['smaller than a batch', 'a last batch of one', 'a class of one'])
def test_an_awkward_size_trains_both_phases(tmp_path, class_sizes, scans,
                                            options):
    result = tiny_adapt(*write_pair(tmp_path, class_sizes, scans),
                        tmp_path / 'run', SELECT_ALL | options, epochs=2)
    assert result['clouds'] == dict(source=sum(class_sizes), target=scans,
                                    predicted=scans)
    assert result['classes'] == ['class0', 'class1']
    assert [epoch for epoch, _ in result['curves']['loss']] == [1, 2]
    assert sum(result['circles'][0]['counts']) == scans


def test_a_domain_of_one_cloud_is_refused(tmp_path):
    with pytest.raises(MMDASError, match='scans has 1 training.*at least 2'):
        tiny_adapt(*write_pair(tmp_path, (2, 2), 1), tmp_path / 'run')


@pytest.mark.parametrize('key, value, message', [
    ('model.neck.keep_ratio', 0.4, 'k=12 .* the 7 points.*keep more'),
    ('train_dataloader.batch_size', 1, 'batch_size=1'),
    ('model.backbone.num_sample', 3, 'for model.backbone.num_sample\\.'),
    ('train_dataloader.batchsize', 3, 'for train_dataloader.batchsize\\.'),
    ('stages.phase2.selector.treshold', 0, 'phase2.selector.treshold\\.'),
    ('optim_wrapper.optimizer.type', 'Adamm', "'Adamm' for optim_wrapper"),
])
def test_a_faulty_option_is_refused_before_the_first_checkpoint(
        domains, tmp_path, key, value, message):
    with pytest.raises(MMDASError, match=message):
        tiny_adapt(*domains, tmp_path, {key: value})
    assert not list(tmp_path.glob('*.pth'))


def test_a_bug_is_not_blamed_on_the_config(domains, tmp_path, monkeypatch):
    monkeypatch.setattr(OptimWrapper, 'step', lambda _: (lambda: 0)(bug=1))
    with pytest.raises(TypeError, match="keyword argument 'bug'"):
        tiny_adapt(*domains, tmp_path)


def test_weights_that_are_not_finite_reach_no_checkpoint(domains, tmp_path,
                                                         monkeypatch):
    """The epoch has one step, so its loss is still finite."""
    monkeypatch.setattr(OptimWrapper, 'step', lambda self: self.param_groups[
        0]['params'][0].data.fill_(torch.nan))
    with pytest.raises(MMDASError, match='weight is not finite in epoch 1'):
        tiny_adapt(*domains, tmp_path,
                   {'train_dataloader.sampler.clouds_per_epoch': 6})
    assert not list(tmp_path.glob('*.pth'))


@pytest.fixture(scope='module')
def finished(domains, tmp_path_factory):
    folder = tmp_path_factory.mktemp('run')
    tiny_adapt(*domains, folder, epochs=2)
    return folder


def test_half_a_checkpoint_is_ignored_and_removed(domains, finished, tmp_path):
    whole = (finished / 'epoch_1.pth').read_bytes()
    (tmp_path / 'epoch_1.pth').write_bytes(whole)
    (tmp_path / '.partial-epoch_9.pth').write_bytes(whole[:len(whole) // 2])
    tiny_adapt(*domains, tmp_path, epochs=2, resume=True)
    assert not list(tmp_path.glob('.partial*'))
    assert not changed(weights(finished / 'model.pth'),
                       weights(tmp_path / 'model.pth'))


def test_resuming_with_other_labels_or_classes_is_refused(domains, finished,
                                                          tmp_path):
    source = shutil.copytree(domains[0], tmp_path / 'cad')
    with h5py.File(source / 'train.h5', 'r+') as file:
        file['label'][0] = 1
    with pytest.raises(MMDASError, match='changed:\n  source_labels: was'):
        tiny_adapt(source, domains[1], finished, epochs=2, resume=True)
    with pytest.raises(MMDASError, match=r"classes: was .* is \['bed', 'sofa"):
        tiny_adapt(*domains, finished, epochs=2, resume=True,
                   classes=['bed', 'sofa'])
