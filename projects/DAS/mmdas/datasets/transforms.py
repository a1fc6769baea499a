"""Augmentations of a whole batch (B, N, 3), on its device."""
import torch
from mmdet3d.registry import TRANSFORMS
from torch import Tensor

from .. import ops


@TRANSFORMS.register_module()
class RandomCloudRotation:
    """Rotate each cloud by a random angle about z.

    Args:
        any_axis (bool): Draw from all rotations instead, for objects that
            have no up.
    """

    def __init__(self, any_axis: bool = False) -> None:
        self.any_axis = any_axis

    @ops.full_precision
    def __call__(self, points: Tensor) -> Tensor:
        # A normally distributed quaternion is a uniform rotation.
        quaternion = torch.randn_like(points[:, :1, :1].expand(-1, 1, 4))
        if not self.any_axis:
            quaternion[..., 1:3] = 0
        quaternion /= quaternion.norm(dim=-1, keepdim=True)
        return ops.rotate(points, quaternion)


@TRANSFORMS.register_module()
class RandomCloudJitter:
    """Add clipped Gaussian noise to each coordinate.

    Args:
        sigma (float): The standard deviation.
        clip (float): The largest offset.
    """

    def __init__(self, sigma: float = 0.01, clip: float = 0.02) -> None:
        self.sigma, self.clip = sigma, clip

    def __call__(self, points: Tensor) -> Tensor:
        noise = torch.randn_like(points) * self.sigma
        return points + noise.clamp(-self.clip, self.clip)
