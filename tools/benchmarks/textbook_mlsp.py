"""MLSP's first stage as its paper writes it, sharing no code with mmdas."""
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from . import textbook


def pick(points: Tensor, index: Tensor) -> Tensor:
    """(B, N, 3) and (B, M) -> (B, M, 3)."""
    return points.gather(1, index[..., None].expand(-1, -1, 3))


def farthest_points(points: Tensor, count: int) -> Tensor:
    index = torch.randint(points.size(1), (len(points), 1)).to(points.device)
    gap, chosen = torch.full_like(points[..., 0], torch.inf), [points[:, :0]]
    for _ in range(count):
        chosen.append(pick(points, index))
        gap = torch.minimum(gap, (points - chosen[-1]).square().sum(-1))
        index = gap.argmax(1, keepdim=True)
    return torch.cat(chosen, dim=1)


def mix(points: Tensor, labels: Tensor) -> tuple[Tensor, float, Tensor]:
    """PCM: the mixed clouds, the share and the partners' labels."""
    share, partner = float(torch.rand(())), torch.randperm(len(points))
    count = round(share * points.size(1))
    mixed = torch.cat([
        farthest_points(points, count),
        farthest_points(points[partner], points.size(1) - count)
    ], dim=1)
    return mixed, share, labels[partner]


def deform(points: Tensor) -> tuple[Tensor, Tensor]:
    """Collapse one crowded cell of each cloud: the clouds and the mask."""
    cells = ((points + 1) * 1.5).floor().clamp(0, 2)
    deformed, masks = points.clone(), []
    for cloud, own in zip(deformed, cells, strict=True):
        ids = (9 * own[:, 0] + 3 * own[:, 1] + own[:, 2]).long()
        counts = ids.bincount()
        enough = counts.max().clamp(max=max(1, 40 * len(cloud) // 1024))
        mask = ids == (counts >= enough).float().multinomial(1)
        centre = (own[mask] + 0.5) / 1.5 - 1
        cloud[mask] = centre + 0.001**0.5 * torch.randn_like(centre)
        masks.append(mask)
    return deformed, torch.stack(masks)


def normals(points: Tensor, k: int) -> Tensor:
    index = textbook.knn(points.transpose(1, 2), k)
    patches = pick(points, index.flatten(1)).view(*index.shape, 3)
    patches = patches - patches.mean(2, keepdim=True)
    return torch.linalg.eigh(patches.mT @ patches).eigenvectors[..., 0]


def position_loss(predicted: Tensor, clean: Tensor, mask: Tensor) -> Tensor:
    total: Any = 0
    for x, y, own in zip(predicted, clean, mask, strict=True):
        squared = (x[own][:, None] - y[own]).square().sum(-1)
        total = total + squared.amin(0).mean() + squared.amin(1).mean()
    return 20 * total / len(clean)


class MLSP(nn.Module):

    def __init__(self, fast: Any) -> None:
        super().__init__()
        objectives = fast.objectives
        self.k = objectives['normal'].k
        self.radius = float(objectives['cardinality'].radius)
        self.bin_width = objectives['cardinality'].bin_width
        self.backbone = textbook.DGCNN(fast.backbone)
        self.head = textbook.chain([*fast.head.layers, fast.head.fc], 0)
        self.position = textbook.PointHead(objectives['position'].head)
        self.normal = textbook.PointHead(objectives['normal'].head)
        self.cardinality = textbook.PointHead(objectives['cardinality'].head)

    def cardinality_losses(self, logits: Tensor, clean: Tensor) -> Tensor:
        bins, width = logits.size(2), self.bin_width
        counts = (torch.cdist(clean, clean) <= self.radius).sum(2)
        v = counts.clamp(max=(bins - 1) * width)
        label = (F.one_hot(v // width, bins) +
                 F.one_hot((v + width - 1) // width, bins)) / 2
        values = width * torch.arange(bins, device=v.device)
        expected = (logits.softmax(2) * values).sum(2)
        return (-(label * logits.log_softmax(2)).sum(2) +
                0.05 * (expected - v).abs())

    def losses(self, mixed: Tensor, share: float, partner_labels: Tensor,
               labels: Tensor, deformed: Tensor, mask: Tensor,
               clean: Tensor) -> dict[str, Tensor]:
        logits = self.head(self.backbone(mixed)[1])
        mixup = (share * F.cross_entropy(logits, labels) +
                 (1 - share) * F.cross_entropy(logits, partner_labels))
        feats = self.backbone(deformed)
        u = torch.where(mask, 27, 1).to(clean)
        u = u / u.sum()
        cosines = (F.normalize(self.normal(*feats), dim=2) *
                   normals(clean, self.k)).sum(2)
        counting = self.cardinality_losses(self.cardinality(*feats), clean)
        position = position_loss(self.position(*feats), clean, mask)
        return dict(loss_mixup=0.5 * mixup,
                    loss_position=0.5 * position,
                    loss_normal=-0.5 * (u * cosines.abs()).sum(),
                    loss_cardinality=0.05 * (u * counting).sum())

    def forward(self, source: Tensor, labels: Tensor,
                target: Tensor) -> Tensor:
        losses = self.losses(*mix(source, labels), labels, *deform(target),
                             target)
        return torch.stack([*losses.values()]).sum()
