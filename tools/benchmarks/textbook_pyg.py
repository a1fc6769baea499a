"""The textbook networks with PyTorch Geometric's EdgeConv in place of theirs.

The neighbour search stays the textbook's, since PyG's needs a compiled
extension.
"""
from typing import Any

import torch
from torch import Tensor, nn

from . import textbook

# PyG scripts a few classes as it is imported, and torch has dropped that.
vars(torch.jit).setdefault('script', lambda code: code)
from torch_geometric import nn as geometric  # noqa: E402


def on_edges(block: Any) -> nn.Sequential:
    """Copy a 2D convolution block as layers on rows, one row per edge."""
    conv, norm, activation = block
    linear = nn.Linear(conv.in_channels, conv.out_channels, bias=False)
    linear.weight = nn.Parameter(conv.weight.detach().flatten(1).clone())
    rows_norm = nn.BatchNorm1d(norm.num_features).to(norm.weight)
    rows_norm.load_state_dict(norm.state_dict())
    return nn.Sequential(linear, rows_norm, activation)


class EdgeConv(nn.Module):

    def __init__(self, slow: Any) -> None:
        super().__init__()
        # PyG resets the layers that it is built with, so they come later.
        self.conv = geometric.EdgeConv(nn.Identity(), aggr='max')
        self.conv.nn = nn.Sequential(*map(on_edges, slow.layers))
        # Its edge is [x_i, x_j - x_i]: the halves the other way round.
        weight = self.conv.nn[0][0].weight
        weight.data = weight.data.roll(weight.size(1) // 2, 1)

    def forward(self, x: Tensor, index: Tensor) -> Tensor:
        clouds, n, k = index.shape
        nodes = torch.arange(clouds * n, device=x.device)
        neighbours = index + nodes[::n, None, None]
        edges = torch.stack([neighbours.flatten(), nodes.repeat_interleave(k)])
        out = self.conv(x.transpose(1, 2).flatten(0, 1), edges)
        return out.view(clouds, n, -1).transpose(1, 2)


def convert(model: nn.Module) -> nn.Module:
    """Replace every EdgeConv of a textbook model, in place."""
    for parent in list(model.modules()):
        for name, child in list(parent.named_children()):
            if isinstance(child, textbook.EdgeConv):
                setattr(parent, name, EdgeConv(child))
    return model
