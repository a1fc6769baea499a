import math

import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

from mmdas import ops
from mmdas.ops.linear import outer_sum
from tools.benchmarks import textbook


def test_large_products_match_torch():
    x = torch.randn(4, 700, 64, requires_grad=True)
    weight = torch.randn(96, 64, requires_grad=True)
    bias = torch.randn(96, requires_grad=True)
    inputs, direction = (x, weight, bias), torch.randn(4, 700, 96)
    actual, expected = ops.linear(*inputs), F.linear(*inputs)
    tolerance = dict(atol=1e-3, rtol=1e-4)
    assert_close(actual, expected, **tolerance)
    assert_close(torch.autograd.grad(actual, inputs, direction),
                 torch.autograd.grad(expected, inputs, direction), **tolerance)
    a, b = x.detach().flatten(0, 1), direction.flatten(0, 1)
    assert_close(outer_sum(a, b), a.T @ b, **tolerance)


def test_chamfer_matches_all_pairs():
    x = torch.randn(2, 30, 3, dtype=torch.float64, requires_grad=True)
    y = torch.randn(2, 19, 3, dtype=torch.float64, requires_grad=True)
    actual, expected = ops.chamfer_distance(x, y), textbook.chamfer(x, y)
    assert_close(actual, expected)
    assert_close(torch.autograd.grad(actual.sum(), [x, y]),
                 torch.autograd.grad(expected.sum(), [x, y]))


def test_chamfer_of_equal_clouds_has_a_finite_gradient():
    x = torch.randn(1, 8, 3, requires_grad=True)
    ops.chamfer_distance(x, x.detach()).sum().backward()
    assert x.grad.isfinite().all()


def test_masked_chamfer_sees_only_the_mask():
    x = torch.randn(3, 20, 3, dtype=torch.float64, requires_grad=True)
    y, mask = torch.randn_like(x), torch.rand(3, 20) < 0.4
    mask[0] = torch.arange(20) == 7
    squared = [torch.cdist(a[m], b[m]).square()
               for a, b, m in zip(x, y, mask, strict=True)]
    expected = torch.stack(
        [d.amin(0).mean() + d.amin(1).mean() for d in squared])
    actual = ops.masked_chamfer_distance(x, y, mask)
    assert_close(actual, expected)
    assert_close(torch.autograd.grad(actual.sum(), x),
                 torch.autograd.grad(expected.sum(), x))


@pytest.mark.parametrize('offset', [0, 1000])
def test_counts_include_the_point_itself(offset):
    x = torch.rand(2, 60, 3) + offset
    expected = [[sum(math.dist(p, q) <= 0.3 for q in cloud) for p in cloud]
                for cloud in x.tolist()]
    assert ops.count_within(x, 0.3).tolist() == expected


def test_normals_match_the_svd_of_each_patch():
    x = torch.randn(2, 50, 3, dtype=torch.float64) * torch.tensor([1, 1, 0.2])
    for cloud, normals in zip(x, ops.estimate_normals(x, 9), strict=True):
        for point, normal in zip(cloud, normals, strict=True):
            patch = cloud[(cloud - point).norm(dim=1).argsort()[:9]]
            expected = torch.linalg.svd(patch - patch.mean(0)).Vh[-1]
            assert abs(normal @ expected) == pytest.approx(1)


def test_normals_of_coinciding_or_collinear_points_are_unit_vectors():
    line = torch.linspace(0, 1, 12)[:, None] * torch.tensor([1.0, 2, 3])
    normals = ops.estimate_normals(torch.stack([line, line * 0]), 5)
    assert_close(normals.norm(dim=-1), torch.ones(2, 12))
    assert (normals[0] @ line[-1]).abs().max() < 1e-2


def test_gradient_reversal():
    x = torch.randn(5, requires_grad=True)
    out = ops.reverse_gradient(x, 0.3)
    out.sum().backward()
    assert torch.equal(out, x)
    assert_close(x.grad, torch.full((5, ), -0.3))


def test_among_many_rows_nearly_all_neighbours_are_found(monkeypatch):
    keys = torch.nn.functional.normalize(
        torch.randn(6000, 6) @ torch.randn(6, 64))
    exact = (keys[:500] @ keys.T).topk(10).indices
    monkeypatch.setattr('mmdas.ops.diffusion._EXACT', 0)
    found = ops.most_similar(keys[:500], keys, 10)
    assert (found[:, :, None] == exact[:, None]).any(2).float().mean() > 0.98
