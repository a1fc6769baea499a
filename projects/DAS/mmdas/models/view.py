"""A batch of clouds, as transforms and objectives pass it on."""
from dataclasses import dataclass, field, replace

import torch
import torch.nn.functional as F
from torch import Tensor

from .. import ops


@dataclass
class View:
    """One stream's batch, as one pass through the network sees it.

    Attributes:
        points (Tensor): Coordinates, shape (B, N, 3).
        labels (Tensor, optional): Shape (B,) or (B, N), with −1 for none.
        truth (dict): What a corruption knows and its objectives predict.
        feats (dict): The backbone's output, once the pass has run.
        fields (dict): Colour, intensity and normals, each (B, N, F), if the
            network takes them. They stay with their points; :meth:`turned`
            and :meth:`stretched` also change the normals.
        ids (Tensor, optional): Each cloud's number within the run, (B,).
        weights (Tensor, optional): The weight of each label.
        guessed (bool): Whether the labels are a selector's.
    """
    points: Tensor
    labels: Tensor | None = None
    truth: dict[str, Tensor] = field(default_factory=dict)
    feats: dict = field(default_factory=dict)
    fields: dict[str, Tensor] = field(default_factory=dict)
    ids: Tensor | None = None
    weights: Tensor | None = None
    guessed: bool = False

    @property
    def inputs(self) -> Tensor:
        """The backbone's input: the coordinates, then the fields."""
        if not self.fields:
            return self.points
        return torch.cat([self.points, *self.fields.values()], dim=-1)

    def _per_point(self) -> dict[str, Tensor]:
        arrays = dict(points=self.points, labels=self.labels,
                      weights=self.weights, **self.fields)
        return {name: x for name, x in arrays.items()
                if x is not None and x.dim() > 1}

    def _with(self, arrays: dict) -> 'View':
        fields = {name: arrays.pop(name) for name in self.fields}
        return replace(self, fields=fields, feats={}, **arrays)

    def keep(self, index: Tensor) -> 'View':
        """Keep the points index (B, M), with all that belongs to them."""
        return self._with({name: ops.take(x, index)
                           for name, x in self._per_point().items()})

    def joined(self, other: 'View',
               clouds: Tensor | slice = slice(None)) -> 'View':
        """Add to each cloud the points of one of another view's ``clouds``."""
        theirs = other._per_point()
        return self._with({name: torch.cat([x, theirs[name][clouds]], dim=1)
                           for name, x in self._per_point().items()})

    def turned(self, quaternion: Tensor,
               pivot: Tensor | float = 0.0) -> 'View':
        """Turn about a pivot (B, 1, 3) by quaternions (B, N or 1, 4)."""
        fields = dict(self.fields)
        if 'normals' in fields:
            fields['normals'] = ops.rotate(fields['normals'], quaternion)
        return replace(self, fields=fields, points=pivot + ops.rotate(
            self.points - pivot, quaternion))

    def mapped(self, rotation: Tensor) -> 'View':
        """Multiply the points, as rows, by orthogonal matrices (B, 3, 3)."""
        turn, fields = ops.full_precision(torch.matmul), dict(self.fields)
        if 'normals' in fields:
            fields['normals'] = turn(fields['normals'], rotation)
        return replace(self, fields=fields, points=turn(self.points, rotation))

    def stretched(self, factors: Tensor) -> 'View':
        """Scale each axis by factors (B, 1, 3)."""
        fields = dict(self.fields)
        if 'normals' in fields:
            fields['normals'] = F.normalize(fields['normals'] / factors,
                                            dim=-1)
        return replace(self, fields=fields, points=self.points * factors)
