"""DAS as the papers write it: slow, obvious, and sharing no code with mmdas.

It is the tests' reference and the baseline of ``tools/benchmark.py``. Tensors
are channels-first, as in the public DGCNN code. Each class is built from the
fast module, whose sizes and weights it copies.
"""
from collections.abc import Iterable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def knn(x: Tensor, k: int) -> Tensor:
    """(B, C, N) -> (B, N, k)."""
    squares = x.square().sum(1, keepdim=True)
    closeness = 2 * x.transpose(1, 2) @ x - squares - squares.transpose(1, 2)
    return closeness.topk(k).indices


def edge_features(x: Tensor, index: Tensor) -> Tensor:
    """(B, C, N) and (B, N, k) -> [x_j - x_i, x_i] as (B, 2C, N, k)."""
    x = x.transpose(1, 2)
    clouds = torch.arange(len(x), device=x.device)
    neighbours = x[clouds[:, None, None], index.long()]
    centres = x[:, :, None].expand_as(neighbours)
    edges = torch.cat([neighbours - centres, centres], dim=3)
    return edges.permute(0, 3, 1, 2).contiguous()


def conv(linear: Any, dims: int) -> nn.Module:
    """Copy a linear layer as a 1x1 convolution over `dims` axes."""
    out_channels, in_channels = linear.weight.shape
    kind = [nn.Linear, nn.Conv1d, nn.Conv2d][dims]
    layer = kind(in_channels, out_channels, *[1][:dims],
                 bias=linear.bias is not None).to(linear.weight)
    layer.load_state_dict({
        name: value.reshape(layer.state_dict()[name].shape)
        for name, value in linear.state_dict().items()
    })
    return layer


def block(dense: Any, dims: int) -> nn.Sequential:
    """Copy a Dense layer as convolution, batch norm and activation."""
    kind = nn.BatchNorm2d if dims == 2 else nn.BatchNorm1d
    norm = kind(dense.norm.num_features).to(dense.norm.weight)
    norm.load_state_dict(dense.norm.state_dict())
    return nn.Sequential(
        conv(dense.linear, dims), norm, nn.LeakyReLU(dense.slope))


def chain(layers: Iterable, dims: int) -> nn.Sequential:
    """Copy a sequence of Dense, linear and dropout layers."""
    return nn.Sequential(*[
        block(layer, dims) if hasattr(layer, 'norm') else
        conv(layer, dims) if hasattr(layer, 'weight') else
        nn.Dropout(layer.dropped / 256)
        for layer in layers
    ])


class EdgeConv(nn.Module):

    def __init__(self, fast: Any) -> None:
        super().__init__()
        self.layers = chain([fast.first, *fast.rest], 2)

    def forward(self, x: Tensor, index: Tensor) -> Tensor:
        return self.layers(edge_features(x, index)).max(dim=3).values


class TNet(nn.Module):

    def __init__(self, fast: Any) -> None:
        super().__init__()
        self.k = fast.k
        self.edge_conv = EdgeConv(fast.edge_conv)
        self.embedding = block(fast.embedding.last, 1)
        self.layers = chain([*fast.layers, fast.matrix], 0)

    def forward(self, x: Tensor) -> Tensor:
        code = self.embedding(self.edge_conv(x, knn(x, self.k))).amax(2)
        identity = torch.eye(3, dtype=x.dtype, device=x.device)
        return (self.layers(code).view(-1, 3, 3) + identity) @ x


class DGCNN(nn.Module):

    def __init__(self, fast: Any) -> None:
        super().__init__()
        self.ks, self.modes = fast.num_samples, fast.knn_modes
        self.t_net = (TNet(fast.t_net) if hasattr(fast.t_net, 'matrix') else
                      nn.Identity())
        self.edge_convs = nn.ModuleList(map(EdgeConv, fast.edge_convs))
        self.embedding = chain([*fast.embedding.rest, fast.embedding.last], 1)
        self.adapters = nn.ModuleList(
            nn.Sequential(conv(a.down, 1), nn.LeakyReLU(0.2), conv(a.up, 1))
            for a in fast.adapters if a.enabled)

    def forward(self, points: Tensor) -> tuple[list[Tensor], Tensor]:
        """(B, N, C) -> levels, each (B, C, N), and the global feature."""
        x, levels = self.t_net(points.transpose(1, 2)), []
        for i, edge_conv in enumerate(self.edge_convs):
            space = x[:, -3:] if self.modes[i] == 'D-KNN' else x
            out = edge_conv(x, knn(space, self.ks[i]))
            x = out + self.adapters[i](x) if self.adapters else out
            levels.append(x)
        joined = torch.cat(levels, dim=1)
        out = self.embedding(joined)
        if self.adapters:
            out = out + self.adapters[-1](joined)
        return levels, out.max(dim=2).values


def with_code(code: Tensor, x: Tensor) -> Tensor:
    """Put a code (B, D) before each point of x (B, C, N)."""
    return torch.cat([code[:, :, None].expand(-1, -1, x.size(2)), x], dim=1)


class PointHead(nn.Module):

    def __init__(self, fast: Any) -> None:
        super().__init__()
        self.layers = chain([fast.first, *fast.layers, fast.fc], 1)

    def forward(self, levels: list[Tensor], code: Tensor) -> Tensor:
        out = self.layers(with_code(code, torch.cat(levels, dim=1)))
        return out.transpose(1, 2)


class FoldingNet(nn.Module):

    def __init__(self, fast: Any) -> None:
        super().__init__()
        self.grid = fast.grid.transpose(1, 2)
        self.first = chain([fast.first.first, *fast.first.rest], 1)
        self.second = chain([fast.second.first, *fast.second.rest], 1)

    def forward(self, code: Tensor) -> Tensor:
        grid = self.grid.expand(len(code), -1, -1)
        folded = self.first(with_code(code, grid))
        return self.second(with_code(code, folded)).transpose(1, 2)


def chamfer(x: Tensor, y: Tensor) -> Tensor:
    squared = (x[:, :, None] - y[:, None]).square().sum(-1)
    return ((squared.min(2).values + 1e-6).sqrt().mean(1) +
            (squared.min(1).values + 1e-6).sqrt().mean(1))


def g2l(levels: list[Tensor], code: Tensor, scale: float) -> Tensor:
    """Unit local features, each (B, E, N), against unit codes (B, E)."""
    losses = []
    for level in levels:
        logits = scale * torch.einsum('nei,me->nim', level, code)
        own = logits.log_softmax(2).diagonal(dim1=0, dim2=2)
        losses.append(-own.mean())
    return torch.stack(losses).mean()


class DAPS(nn.Module):
    """The whole first phase of DAS."""

    def __init__(self, fast: Any) -> None:
        super().__init__()
        self.stages, self.ratio = fast.neck.num_stages, fast.neck.keep_ratio
        self.scale = fast.objectives['g2l'].head.contrast.scale
        self.backbone = DGCNN(fast.backbone)
        self.head = chain([*fast.head.layers, fast.head.fc], 0)
        self.level_projectors = nn.ModuleList(
            chain(p, 1) for p in fast.neck.level_projectors)
        self.global_projector = chain(fast.neck.global_projector, 0)
        self.decoder = FoldingNet(fast.objectives['rec'].head)

    def run(self, points: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """One pass: the code, the G2L loss and the points to keep."""
        levels, code = self.backbone(points)
        local = [
            F.normalize(project(level), dim=1) for project, level in zip(
                self.level_projectors, levels, strict=True)
        ]
        whole = F.normalize(self.global_projector(code), dim=1)
        scores: Any = sum((x * whole[:, :, None]).sum(1) for x in local)
        best = scores.topk(int(points.size(1) * self.ratio)).indices
        kept = points.gather(1, best[..., None].expand(-1, -1, 3))
        return code, g2l(local, whole, self.scale), kept

    def forward(self, source: Tensor, labels: Tensor,
                target: Tensor) -> Tensor:
        total: Any = 0
        for _ in range(self.stages + 1):
            code, source_g2l, source = self.run(source)
            ce = F.cross_entropy(self.head(code), labels)
            code, target_g2l, kept = self.run(target)
            rec = chamfer(self.decoder(code), target).mean()
            total = total + 0.5 * (ce + source_g2l + target_g2l + rec)
            target = kept
        return total


class Classifier(nn.Module):
    """The backbone and the task head: what predicts, and what DACS trains."""

    def __init__(self, fast: Any) -> None:
        super().__init__()
        self.backbone = DGCNN(fast.backbone)
        self.head = chain([*fast.head.layers, fast.head.fc], 0)

    def forward(self, points: Tensor) -> Tensor:
        return self.head(self.backbone(points)[1])
