from importlib import import_module

import pytest
import torch
from torch.testing import assert_close

products = import_module('mmdas.ops.linear')


@pytest.mark.parametrize('wide', [False, True])
def test_both_routes_give_the_plain_products(wide, monkeypatch):
    monkeypatch.setattr(products, '_WIDE', wide)
    x, weight = torch.randn(4096, 32), torch.randn(64, 32)
    assert products._as_convolution(x, 64) == wide
    out = products.linear(x, weight, torch.ones(64))
    assert_close(out, x @ weight.T + 1, rtol=1e-4, atol=1e-4)
    assert_close(products.outer_sum(x, out), x.T @ out, rtol=1e-3, atol=0.05)
