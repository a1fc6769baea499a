"""Change crops of scenes: each alone, and by joining two domains' halves."""
from dataclasses import replace

import torch
from mmdet3d.registry import MODELS, TRANSFORMS
from torch import Tensor, nn

from ..datasets.scenes import STEP
from .view import View


@TRANSFORMS.register_module()
class RandomCropChange:
    """Mirror, scale, slope, shake and move each crop, and hide its fields.

    Args:
        grid (float): The width of a cell.
        scale (float): The largest logarithm of the factor on all axes, and
            of a further one on heights.
        slope (float): The standard deviation of the ground's added gradient.
        noise (float): The largest standard deviation of the noise, in cells.
        hide (float): The share of crops that lack each field which a file
            may lack.
    """

    def __init__(self, grid: float = 0.2, scale: float = 0.15,
                 slope: float = 0.05, noise: float = 0.05,
                 hide: float = 0.2) -> None:
        self.grid, self.scale, self.slope = grid, scale, slope
        self.noise, self.hide = noise, hide

    def __call__(self, view: View) -> View:
        x = view.points
        size, height, side, shake = torch.rand(4, len(x), 1, 1,
                                               device=x.device)
        size, height = ((2 * u - 1).mul(self.scale).exp()
                        for u in (size, height))
        x = x * size * torch.cat([(side - 0.5).sign(), torch.ones_like(size),
                                  height], -1)
        gradient = self.slope * torch.randn_like(x[:, :1, :2])
        x[..., 2] += (x[..., :2] * gradient).sum(-1)
        x += self.grid * (STEP * torch.rand_like(x[:, :1]) +
                          self.noise * shake * torch.randn_like(x))
        fields = {
            name: ((2 * values).sinh() * size * height).asinh() / 2
            if name == 'above_ground' else
            values * (torch.rand_like(size) >= self.hide)
            for name, values in view.fields.items()}
        return replace(view, points=x, fields=fields)


@MODELS.register_module()
class SceneMix(nn.Module):
    """Join the halves of crops from different streams, on one ground, as
    LaserMix (Kong et al., 2023) joins the bands of sweeps.

    The first stream gets all the joined crops. Each stream's labels weigh the
    same in all.
    """

    joins_streams = True

    @staticmethod
    def _halved(view: View) -> dict[str, Tensor]:
        view = view.keep(view.points[..., 0].argsort(1))
        ordered = view.points.sort(1).values
        size = ordered.size(1)
        middle = torch.cat([ordered[:, size // 2, :2],
                            ordered[:, size // 10, 2:]], -1)
        assert view.labels is not None and view.weights is not None
        share = (view.weights * (view.labels >= 0)).mean().clamp(min=0.01)
        return dict(points=view.points - middle[:, None], labels=view.labels,
                    weights=view.weights / share, **view.fields)

    def forward(self, views: dict[str, View]) -> dict[str, View]:
        halved = list(map(self._halved, views.values()))
        arrays = {}
        for name in halved[0]:
            left, right = torch.cat([x[name] for x in halved]).chunk(2, 1)
            arrays[name] = torch.cat(
                [left, right.roll(len(halved[0][name]), 0)], 1)
        return {next(iter(views)): View(
            arrays.pop('points'), arrays.pop('labels'),
            weights=arrays.pop('weights'), fields=arrays)}
