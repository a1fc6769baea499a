"""PointDAN's self-adaptive nodes."""
import torch
from mmdet3d.registry import MODELS
from torch import Tensor, nn

from .. import ops
from ..errors import MMDASError
from .layers import Dense


@MODELS.register_module()
class AdaptiveNodes(nn.Module):
    """Move a few nodes by their neighbours' features, pool around them, and
    hand the result back to the points (Qin et al., 2019).

    Args:
        in_channels (int): C, the width of the points' features.
        num_nodes (int): Nodes per cloud.
        k (int): Points that steer each node, and that it pools.
        radius (float): How far a point that steers a node may be.
    """

    def __init__(self, in_channels: int, num_nodes: int = 64, k: int = 64,
                 radius: float = 0.3) -> None:
        super().__init__()
        self.num_nodes, self.k, self.radius = num_nodes, k, radius
        self.steer = nn.Linear(in_channels, 3, bias=False)
        self.dense = Dense(in_channels, in_channels, slope=0)

    @ops.full_precision
    def forward(self, xyz: Tensor, x: Tensor) -> tuple[Tensor, Tensor]:
        """Give the points' features with their nodes' appended, (B, N, 2C),
        and the nodes' (B, num_nodes, C)."""
        if max(self.num_nodes, self.k) > xyz.size(1):
            raise MMDASError(
                f"The backbone's `nodes` have num_nodes={self.num_nodes} and "
                f'k={self.k}, but each cloud has {xyz.size(1)} points. Lower '
                "them, or raise the datasets' `num_points`.")

        def squared_gaps(nodes: Tensor) -> Tensor:
            return (nodes[:, :, None] - xyz[:, None]).square().sum(-1)

        # Starting from the outermost point keeps predictions repeatable.
        seeds = ops.farthest_points(xyz, self.num_nodes,
                                    xyz.square().sum(-1).argmax(1))
        nodes = ops.take(xyz, seeds)
        gaps, group = squared_gaps(nodes).topk(self.k, largest=False)
        # A point out of reach is replaced by the node, and so adds nothing.
        group = torch.where(gaps <= self.radius**2, group, seeds[..., None])
        steer = self.steer(x)
        pull = torch.tanh(
            ops.take(steer, group) - ops.take(steer, seeds)[:, :, None])
        offsets = ops.take(xyz, group) - nodes[:, :, None]
        gaps = squared_gaps(nodes + (pull * offsets).mean(2))

        pooled = gaps.topk(self.k, largest=False).indices
        node_feat = ops.take(self.dense(x), pooled).amax(2)
        gaps, nearest = gaps.transpose(1, 2).topk(3, largest=False)
        weights = 1 / gaps.clamp(min=1e-10)
        weights = weights / weights.sum(-1, keepdim=True)
        spread = (ops.take(node_feat, nearest) * weights[..., None]).sum(2)
        return torch.cat([x, spread], dim=-1), node_feat
