"""Objectives that restore the local structure of a deformed cloud (MLSP).

Point i of the deformed cloud is scored against point i of the clean one.
"""
from typing import Any

import torch
import torch.nn.functional as F
from mmdet3d.registry import MODELS
from torch import Tensor

from ... import ops
from .base import Model, Objective, View

Picture = tuple[Tensor, Tensor]


class MaskedObjective(Objective):
    """An objective on a corruption whose truth has ``clean`` and ``mask``.

    Args:
        mask_weight (float): The weight of a masked point; others have 1.
        **kwargs: Arguments of :class:`Objective`.
    """

    title: str

    def __init__(self, mask_weight: float = 27.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.mask_weight = mask_weight

    def weighted_mean(self, values: Tensor, view: View) -> Tensor:
        """Average values (B, N) over the batch, stressing the mask."""
        weights = 1 + (self.mask_weight - 1) * view.truth['mask']
        return (values * weights).sum() / weights.sum()

    def pictures(self, view: View, output: Tensor) -> tuple[Picture, Picture]:
        """Give points and colours for the truth and for the head's output."""
        raise NotImplementedError

    def illustrate(self, model: Model, points: Tensor) -> dict[str, Picture]:
        """Show the task on some clouds, as points and colours by caption."""
        assert self.corruption is not None
        view = self.corruption(model.as_view(points))
        truth, predicted = self.pictures(
            view, self.head(model.extract_feat(view)))
        return {
            'Masked input': (view.points, view.truth['mask']),
            'Truth': truth,
            'Prediction': predicted
        }


@MODELS.register_module()
class PositionObjective(MaskedObjective):
    """20 × the squared Chamfer distance between the predicted and the
    original positions of the masked points (DefRec)."""

    title = 'Masked positions'

    def loss(self, model: Model, view: View) -> Tensor:
        return 20 * ops.masked_chamfer_distance(
            self.head(view.feats), view.truth['clean'],
            view.truth['mask']).mean()

    def pictures(self, view: View, output: Tensor) -> tuple[Picture, Picture]:
        clean, mask = view.truth['clean'], view.truth['mask']
        restored = torch.where(mask[..., None], output, clean)
        return (clean, mask), (restored, mask)


@MODELS.register_module()
class NormalObjective(MaskedObjective):
    """−|cos| between the predicted normals and the clean cloud's.

    Args:
        k (int): The points that a normal is fitted to.
        **kwargs: Arguments of :class:`MaskedObjective`.
    """

    title = 'Normals'

    def __init__(self, k: int = 20, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.k = k

    def loss(self, model: Model, view: View) -> Tensor:
        normals = ops.estimate_normals(view.truth['clean'], self.k)
        cosines = F.cosine_similarity(self.head(view.feats), normals, dim=-1)
        return -self.weighted_mean(cosines.abs(), view)

    def pictures(self, view: View, output: Tensor) -> tuple[Picture, Picture]:
        clean = view.truth['clean']
        return ((clean, ops.estimate_normals(clean, self.k).abs()),
                (clean, F.normalize(output, dim=-1).abs()))


@MODELS.register_module()
class CardinalityObjective(MaskedObjective):
    """Predict how many points lie within a radius, as one of K bins.

    With n such points, ``v = clip(n − offset, 0, (K − 1)·bin_width)``. The
    loss is the cross-entropy with half a label on the bins on either side of
    v, plus 0.05 × the error of the expected v. The head has K outputs.

    Args:
        radius (float, optional): By default, the one that puts the median v
            of the first batch in the middle of its range.
        bin_width (int): Counts per bin.
        offset (int): The count at which the first bin starts.
        **kwargs: Arguments of :class:`MaskedObjective`.
    """

    title = 'Neighbour counts'
    radius: Tensor

    def __init__(self, radius: float | None = None, bin_width: int = 4,
                 offset: int = 0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.bin_width, self.offset = bin_width, offset
        self.register_buffer('radius', torch.tensor(radius or 0.0))
        self._calibrated = False

    def counts(self, points: Tensor, bins: int) -> Tensor:
        """Compute v for each point, shape (B, N)."""
        top = (bins - 1) * self.bin_width
        if not self._calibrated and not self.radius:
            k = min(self.offset + top // 2, points.size(1))
            self.radius.copy_(
                ops.neighbour_distances(points, k).amax(-1).median())
        self._calibrated = True
        counts = ops.count_within(points, self.radius)
        return (counts - self.offset).clamp(0, top)

    def _expected(self, logits: Tensor) -> Tensor:
        values = torch.arange(logits.size(-1), device=logits.device)
        return (logits.softmax(-1) * values).sum(-1) * self.bin_width

    def loss(self, model: Model, view: View) -> Tensor:
        logits = self.head(view.feats).float()
        v = self.counts(view.truth['clean'], logits.size(-1))
        place = v / self.bin_width
        sides = torch.stack([place.floor(), place.ceil()], dim=-1).long()
        entropy = -logits.log_softmax(-1).gather(-1, sides).mean(-1)
        error = (self._expected(logits) - v).abs()
        return self.weighted_mean(entropy + 0.05 * error, view)

    def pictures(self, view: View, output: Tensor) -> tuple[Picture, Picture]:
        clean = view.truth['clean']
        return ((clean, self.counts(clean, output.size(-1))),
                (clean, self._expected(output)))
