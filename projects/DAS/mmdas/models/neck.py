"""Domain adaptive point sampling."""
import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from mmdet3d.registry import MODELS
from mmengine.model import BaseModule
from torch import Tensor, nn

from .. import ops
from ..errors import MMDASError
from .features import global_feature, level_features
from .layers import Dense, Linear, unrecorded_statistics


@MODELS.register_module()
class DAPSNeck(BaseModule):
    """Score points by how well they agree with their cloud; keep the best.

    One projector per level and one for the global feature map them into a
    common space. A point's score is the cosine between its projection and
    its cloud's, averaged over the levels.

    The neck passes the backbone's dict through and adds keys. Running the
    network again on the kept points is the task model's job.

    Args:
        level_channels (Sequence[int]): Width of each level's features.
        global_channels (int): Width of the global feature.
        hidden_channels (int): The projectors' hidden width.
        out_channels (int): Width of the common space.
        num_stages (int): K, how often the task model samples.
        keep_ratio (float): The share of points that each stage keeps.
        mode (str): Keep points by ``'score'``, by ``'farthest'`` point
            sampling or at ``'random'``.
        loss_points (int, optional): Project only so many random points of
            each cloud with gradient, which estimates the G2L loss at a
            fraction of its cost. Scores always cover every point.
        init_cfg (dict, optional): How to initialise the weights.
    """

    def __init__(self,
                 level_channels: Sequence[int] = (64, 64, 128, 256),
                 global_channels: int = 1024,
                 hidden_channels: int = 512,
                 out_channels: int = 512,
                 num_stages: int = 2,
                 keep_ratio: float = 0.9,
                 mode: str = 'score',
                 loss_points: int | None = None,
                 init_cfg: dict | None = None) -> None:
        super().__init__(init_cfg)
        if mode not in ('score', 'farthest', 'random'):
            raise MMDASError(
                f"mode={mode!r} must be 'score', 'farthest' or 'random'.")
        if not 0 < keep_ratio <= 1 or num_stages < 0:
            raise MMDASError(
                f'keep_ratio={keep_ratio} must be above 0 and at most 1, and '
                f'num_stages={num_stages} at least 0.')
        self.num_stages = num_stages
        self.keep_ratio = keep_ratio
        self.mode = mode
        self.loss_points = loss_points

        def projector(channels: int) -> nn.Sequential:
            return nn.Sequential(
                Dense(channels, hidden_channels, slope=0),
                Linear(hidden_channels, out_channels))

        self.level_projectors = nn.ModuleList(map(projector, level_channels))
        self.global_projector = projector(global_channels)

    def num_kept(self, num_points: int) -> int:
        """Count the points that one stage keeps, rounding down."""
        return max(1, math.floor(num_points * self.keep_ratio + 1e-9))

    def project(self, feats: dict) -> dict:
        """Add ``level_projections``, each (B, M, E), and
        ``global_projection`` (B, E). They are not normalised."""
        levels = level_features(feats)
        if self.loss_points and self.loss_points < levels[0].size(1):
            chosen = ops.random_points(levels[0], self.loss_points)
            levels = [ops.take(level, chosen) for level in levels]
        return dict(
            feats,
            level_projections=[
                projector(level) for projector, level in zip(
                    self.level_projectors, levels, strict=True)
            ],
            global_projection=self.global_projector(global_feature(feats)))

    @torch.no_grad()
    def score(self, feats: dict) -> Tensor:
        """Score every point, shape (B, N), reusing any projections."""
        levels = level_features(feats)
        with unrecorded_statistics(self):
            code = feats.get('global_projection')
            if code is None:
                code = self.global_projector(global_feature(feats))
            projections = feats.get('level_projections')
            if not projections or projections[0].size(1) < levels[0].size(1):
                projections = (projector(level) for projector, level in zip(
                    self.level_projectors, levels, strict=True))
            direction = F.normalize(code, dim=-1)[..., None]
            return torch.stack([
                (x @ direction)[..., 0].float() / x.norm(dim=-1).clamp(1e-12)
                for x in projections
            ]).mean(0)

    def select(self, feats: dict) -> dict:
        """Add ``kept_indices`` (B, M) and, if they decide, ``point_scores``
        (B, N)."""
        points = feats['gf_points'][0]
        count = self.num_kept(points.size(1))
        if self.mode == 'score':
            scores = self.score(feats)
            return dict(feats, point_scores=scores,
                        kept_indices=scores.topk(count).indices)
        kept = (ops.random_points(points, count) if self.mode == 'random' else
                ops.farthest_points(points[..., :3], count))
        return dict(feats, kept_indices=kept)

    def forward(self, feats: dict) -> dict:
        """In training, add the keys of :meth:`project` and :meth:`select`.

        Prediction uses neither, so in eval mode the dict passes untouched.
        """
        return self.select(self.project(feats)) if self.training else feats
