"""Augmentations of a whole batch, on its device."""
from dataclasses import replace

import torch
from mmdet3d.registry import TRANSFORMS

from .. import ops
from .view import View


@TRANSFORMS.register_module()
class RandomCloudRotation:
    """Rotate each cloud by a random angle about z.

    Args:
        any_axis (bool): Draw from all rotations instead, for objects that
            have no up.
    """

    def __init__(self, any_axis: bool = False) -> None:
        self.any_axis = any_axis

    def __call__(self, view: View) -> View:
        # A normally distributed quaternion is a uniform rotation.
        quaternion = torch.randn_like(view.points[:, :1, :1].expand(-1, 1, 4))
        if not self.any_axis:
            quaternion[..., 1:3] = 0
        quaternion /= quaternion.norm(dim=-1, keepdim=True)
        return view.turned(quaternion)


@TRANSFORMS.register_module()
class RandomCloudJitter:
    """Add clipped Gaussian noise to each coordinate.

    Args:
        sigma (float): The standard deviation.
        clip (float): The largest offset.
        relative (bool): Both are in radii of each cloud.
    """

    def __init__(self, sigma: float = 0.01, clip: float = 0.02,
                 relative: bool = False) -> None:
        self.sigma, self.clip, self.relative = sigma, clip, relative

    def __call__(self, view: View) -> View:
        noise = torch.randn_like(view.points) * self.sigma
        noise = noise.clamp(-self.clip, self.clip)
        if self.relative:
            noise *= ops.centre_and_radius(view.points)[1]
        return replace(view, points=view.points + noise)
