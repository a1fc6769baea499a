"""Turn points about the origin."""
import torch
from torch import Tensor


def rotate(points: Tensor, quaternion: Tensor) -> Tensor:
    """Turn points (B, N, 3) by unit quaternions (B, N or 1, 4), real first."""
    real, axis = quaternion[..., :1], quaternion[..., 1:]
    turn = 2 * torch.linalg.cross(axis, points)
    return points + real * turn + torch.linalg.cross(axis, turn)
