"""What turns a trained network's output into answers that can be trusted:
calibrated probabilities, and ``unknown`` for an input unlike training's."""
import torch
from torch import Tensor, nn

from ..tasks.base import UNKNOWN
from .features import global_feature
from .task_model import TaskModel

_NEIGHBOURS, _FOLDS = 5, 4
_FEATURE_SHRINKAGE, OUTLINE_SHRINKAGE = 1.0, 0.3
# The log-odds of ``unknown`` for each unit of novelty above the limit.
_STEEPNESS = 50.0


def _soft_bins(x: Tensor, count: int) -> Tensor:
    """Share values from 0 to 1 between neighbouring bins, on a new axis."""
    places = x.clamp(0, 1)[..., None] * (count - 1)
    centres = torch.arange(count, device=x.device)
    return (1 - (places - centres).abs()).clamp(min=0)


def _distances(a: Tensor, b: Tensor) -> Tensor:
    """As ``torch.cdist``, which ONNX lacks."""
    squares = (a.square().sum(-1, keepdim=True) - 2 * a @ b.transpose(-1, -2) +
               b.square().sum(-1).unsqueeze(-2))
    return squares.clamp(min=1e-12).sqrt()


def outline(points: Tensor) -> Tensor:
    """Describe clouds (B, N, 3) by size, height, and histograms of where
    their points lie and how far apart, whatever the heading: (B, 33).

    A network learns to overlook what its classes share; this does not.
    """
    centred = points - points.mean(1, keepdim=True)
    spread = centred.square().sum(-1).mean(1, keepdim=True).sqrt() + 1e-12
    unit = centred / spread[..., None]
    above = unit[..., 2] - unit[..., 2].amin(1, keepdim=True)
    height = above.amax(1, keepdim=True) + 0.02
    reach = unit[..., :2].square().sum(-1).sqrt()
    side = _soft_bins(above / height, 4).transpose(1, 2) @ _soft_bins(
        reach / 1.8, 5)
    apart = _distances(unit[:, :32], unit[:, :512]).flatten(1)
    return torch.cat([3 * spread.log(), (height * spread).log(), height,
                      4 * side.flatten(1) / points.size(1),
                      4 * _soft_bins(apart / 3, 10).mean(1)], dim=1)


def remember(features: Tensor, groups: Tensor,
             shrinkage: float) -> dict[str, Tensor]:
    """Keep features (n, D) for :func:`outlier_factor`, in a space where the
    directions in which a group (n,) varies count for less."""
    centre = features.mean(0)
    centred = (features - centre).double()
    within = centred.clone()
    for group in groups.unique():
        within[groups == group] -= centred[groups == group].mean(0)
    variances, axes = torch.linalg.eigh(within.T @ within / len(within))
    floor = shrinkage * variances.mean() + 1e-6 * centred.var() + 1e-12
    axes = axes / (variances.clamp(min=0) + floor).sqrt()
    bank = (centred @ axes).half()
    nearest = _distances(bank.double(), bank.double()).topk(
        min(2 * _NEIGHBOURS + 1, len(bank)), largest=False).values
    gaps = nearest[:, 1:].mean(1).float()
    return dict(centre=centre, axes=axes.float(), bank=bank,
                gaps=gaps + 0.1 * gaps.mean() + 1e-3)


def outlier_factor(memory: dict[str, Tensor], features: Tensor) -> Tensor:
    """Give the logarithm of how much further features (B, D) are from their
    nearest remembered ones than those are from theirs (after Breunig et al.,
    2000). It is about 0 for a familiar one."""
    places = (features - memory['centre']) @ memory['axes']
    distances, rows = _distances(places, memory['bank'].float()).topk(
        min(_NEIGHBOURS, len(memory['gaps'])), largest=False)
    return ((distances / memory['gaps'][rows]).mean(1) + 0.1).log()


def memorise(points: Tensor, features: Tensor, groups: Tensor) -> list[dict]:
    """Remember clouds, by their global features and their outlines."""
    return [remember(features, groups, _FEATURE_SHRINKAGE),
            remember(outline(points), groups, OUTLINE_SHRINKAGE)]


def novelty(memories: list[dict], points: Tensor, features: Tensor) -> Tensor:
    """Tell how unlike all that :func:`memorise` saw each cloud is: (B,)."""
    return (outlier_factor(memories[0], features) +
            outlier_factor(memories[1], outline(points))) / 2


def held_out_novelty(points: Tensor, features: Tensor,
                     groups: Tensor) -> Tensor:
    """Give each cloud's :func:`novelty` among most of the others."""
    folds, found = torch.arange(len(points)) % _FOLDS, torch.empty(len(points))
    for fold in range(_FOLDS):
        own = folds == fold
        memories = memorise(points[~own], features[~own], groups[~own])
        found[own] = novelty(memories, points[own], features[own])
    return found


class Gauged(nn.Module):
    """A model with its gauge, from clouds (B, N, 3 + F) to probabilities.

    Args:
        model (TaskModel): The network.
        classes (list[str]): Its class names.
        gauge (dict): A ``temperature`` for the logits and, to answer
            ``unknown``, ``memories``, the ``limit`` of their novelty, and the
            median and deviation of the target's as ``usual``. ``radius`` is
            that of the largest target cloud in its file, and ``surveyed``
            whether any came as LAS or ``.bin``. Any may be missing.

    Attributes:
        outputs (list[str]): The names of the probabilities.
        usual (list[float], optional): The median and the deviation of the
            log-odds of ``unknown`` on the target, if that is the gauge's own.
    """

    def __init__(self, model: TaskModel, classes: list[str],
                 gauge: dict) -> None:
        super().__init__()
        self.model, self.limit = model, float(gauge.get('limit', 0))
        self.temperature = float(gauge.get('temperature', 1))
        self.radius = float(gauge.get('radius', 0))
        self.surveyed = bool(gauge.get('surveyed'))
        self.memories = nn.ModuleList()
        for memory in gauge.get('memories', ()):
            self.memories.append(holder := nn.Module())
            for name, values in memory.items():
                holder.register_buffer(name, values)
        self.outputs = list(classes)
        self.usual = None
        if self.memories and UNKNOWN not in classes:
            self.outputs.append(UNKNOWN)
            middle, deviation = gauge['usual']
            self.usual = [_STEEPNESS * (middle - self.limit),
                          _STEEPNESS * deviation]

    def about(self, preprocessing: dict) -> dict:
        """Give what is needed to use its output, as in ``model.json``."""
        return dict(classes=self.outputs, preprocessing=preprocessing,
                    usual=self.usual)

    def forward(self, inputs: Tensor) -> Tensor:
        feats = self.model.extract_feat(inputs)
        scores = (self.model.head(feats) / self.temperature).softmax(-1)
        if not self.memories:
            return scores
        odds = _STEEPNESS * (novelty(
            [dict(holder.named_buffers()) for holder in self.memories],
            inputs[..., :3], global_feature(feats)) - self.limit)
        odds = odds.clamp(-60, 60).view(-1, *[1] * (scores.dim() - 1))
        names = torch.eye(len(self.outputs), device=scores.device)
        return ((scores / (1 + odds.exp())) @ names[:scores.size(-1)] +
                names[self.outputs.index(UNKNOWN)] / (1 + (-odds).exp()))
