"""PointNet and PointNeXt, and fields beside xyz."""
import itertools
import math

import numpy as np
import onnxruntime
import pytest
import torch
import torch.nn.functional as F
from mmdet3d.registry import MODELS
from torch.testing import assert_close

from mmdas import apis
from mmdas.engine.model_file import FORMAT_VERSION, save_model
from mmdas.errors import MMDASError
from mmdas.models.features import level_features
from mmdas.ops import cpu, plain, primitives

from .twins import shaken

TINY = dict(
    PointNet=dict(channels=[6, 8], global_channels=16, adapter_channels=4),
    PointNeXt=dict(stem_channels=4, channels=[6, 8, 10], strides=[1, 4, 2],
                   blocks=[1, 0, 2], num_samples=6, global_channels=16,
                   adapter_channels=4))
each = pytest.mark.parametrize('name', TINY)


def backbone(name, **options):
    return MODELS.build(dict(TINY[name], type=name) | options)


def dense(layer, x):
    """Norm and ReLU on a linear layer's output, by the batch's statistics."""
    x = F.batch_norm(x.flatten(0, -2), None, None, layer.norm.weight,
                     layer.norm.bias, training=True).view(x.shape)
    return F.leaky_relu(x, layer.slope)


def embed(model, x):
    last = model.embedding.last
    return (dense(last, last.linear(x)) + model.adapters[-1](x)).amax(1)


def naive_pointnet(model, x):
    levels = []
    for layer, adapter in zip(model.layers, model.adapters, strict=False):
        levels.append(x := dense(layer, layer.linear(x)) + adapter(x))
    return levels, embed(model, x)


def naive_sample(cloud, count):
    chosen = [int((cloud @ cloud.new_tensor([1, 0.7548777, 0.5698403]))
                  .argmin())]
    while len(chosen) < count:
        chosen.append(int(torch.cdist(cloud, cloud[chosen]).amin(1).argmax()))
    return chosen


def naive_pointnext(model, points):
    batch = torch.arange(len(points))[:, None]

    def aggregate(layer, x, xyz, centres, radius):
        near = torch.cdist(centres, xyz).argsort()[..., :model.num_samples]
        offsets = (xyz[batch[..., None], near] - centres[:, :, None]) / radius
        weight = torch.cat([layer.dense.linear.weight, layer.position.weight],
                           dim=1)
        edges = torch.cat([x[batch[..., None], near], offsets], -1) @ weight.T
        return dense(layer.dense, edges.amax(2))

    x, xyz, radius = model.stem(points), points[..., :3], model.radius
    levels = []
    for i, stride in enumerate(model.strides):
        kept = torch.tensor([
            naive_sample(cloud, math.ceil(len(cloud) / stride))
            for cloud in xyz])
        out = aggregate(model.abstractions[i], x, xyz, xyz[batch, kept],
                        radius)
        xyz, radius = xyz[batch, kept], radius * stride**0.5
        for block in model.blocks[i]:
            y = aggregate(block.aggregate, out, xyz, xyz, radius)
            for layer in (block.widen, block.narrow):
                y = dense(layer, layer.linear(y))
            out = (out + y).relu()
        x = out + model.adapters[i](x[batch, kept])
        levels.append(x[batch, torch.cdist(points[..., :3], xyz).argmin(2)])
    return levels, embed(model, torch.cat([x, xyz], -1))


@pytest.mark.parametrize('bodies', [cpu, plain], ids=['numba', 'plain'])
@pytest.mark.parametrize('count, channels', [(25, 3), (53, 6)])
@each
def test_it_matches_a_naive_network(name, count, channels, bodies,
                                    monkeypatch):
    monkeypatch.setattr(primitives, '_bodies', lambda x: bodies)
    model = shaken(backbone(name, in_channels=channels))
    points = torch.randn(4, count, channels).double()
    feats = model(points)
    naive = dict(PointNet=naive_pointnet, PointNeXt=naive_pointnext)[name]
    pair = (level_features(feats), feats['global_feat']), naive(model, points)
    assert_close(*pair)
    assert_close(*(
        torch.autograd.grad(
            torch.cat(levels, -1).sin().sum() + code.sin().sum(),
            list(model.parameters())) for levels, code in pair))


@each
def test_order_and_batch_do_not_matter_even_on_a_grid(name):
    model = shaken(backbone(name)).float().eval()
    grid = torch.tensor([*itertools.product(range(4), repeat=3)] * 2) / 4
    points = torch.stack([torch.rand(128, 3), grid])
    order = torch.randperm(128)
    first, second = model(points), model(points[1:, order])
    assert_close(second['global_feat'], first['global_feat'][1:])
    assert_close(level_features(second),
                 [x[1:, order] for x in level_features(first)])


@each
def test_new_adapters_change_nothing_until_they_learn(name):
    model, points = backbone(name).eval(), torch.randn(2, 32, 3)
    before = model(points)['global_feat']
    for adapter in model.adapters:
        torch.nn.init.normal_(adapter.up.weight)
        assert not torch.allclose(model(points)['global_feat'], before)
        adapter.turn(False)
        assert_close(model(points)['global_feat'], before)


@each
def test_the_full_size_trains_on_few_points_in_mixed_precision(name):
    model = MODELS.build(dict(type=name))
    with torch.autocast('cpu', torch.bfloat16):
        model(torch.randn(2, 25, 3))['global_feat'].sin().sum().backward()
    assert all(p.grad.isfinite().all() for p in model.parameters())


@each
def test_no_value_is_read_back_from_the_device(name):
    """Tensors on the meta device have no values, so a read would raise."""
    model = backbone(name).to('meta')
    feats = model(torch.empty(2, 37, 3, device='meta'))
    assert feats['global_feat'].shape == (2, 16)


@each
def test_it_exports(name, tmp_path):
    cfg = dict(type='PartSegmentor', backbone=dict(TINY[name], type=name),
               head=dict(type='PointHead', num_classes=4, channels=[8]))
    model = shaken(MODELS.build(cfg)).float().eval()
    save_model(tmp_path / 'model.pth', model, dict(
        format_version=FORMAT_VERSION, model=cfg,
        dataset_meta=dict(classes=list('abcd'),
                          preprocessing=dict(num_points=37))))
    apis.export(tmp_path / 'model.pth', tmp_path / 'out')
    session = onnxruntime.InferenceSession(tmp_path / 'out/model.onnx')
    points = torch.randn(3, 37, 3)
    np.testing.assert_allclose(
        session.run(None, dict(points=points.numpy()))[0],
        model(points).softmax(-1).detach(), atol=1e-4)


def test_the_triton_bodies_pool_around_fewer_points_too():
    cuda = pytest.importorskip('mmdas.ops.cuda')
    x, index = torch.randn(1, 9, 5), torch.randint(9, (1, 4, 3))
    assert_close(cuda.gather_max(x, index), x[0, index].amax(2))


def test_stages_of_unequal_length_are_refused():
    with pytest.raises(MMDASError, match='one entry for each of the 3'):
        backbone('PointNeXt', strides=[2, 2])


@pytest.mark.parametrize('mode', ['F-KNN', 'D-KNN'])
def test_dgcnn_finds_its_first_neighbours_without_the_fields(mode):
    """With no weight on the fields, only the search could notice them."""
    model = MODELS.build(dict(
        type='AdapterDGCNN', in_channels=6, field_channels=3, num_samples=4,
        knn_modes=[mode], gf_channels=[[8]], fa_channels=[8])).eval()
    model.edge_convs[0].first.linear.weight.data.view(8, 2, 6)[..., 3:] = 0
    xyz = torch.rand(2, 30, 3)
    assert_close(*(
        model(torch.cat([xyz, 9 * torch.rand(2, 30, 3)], -1))['global_feat']
        for _ in range(2)))
