"""Selectors: which predictions become pseudo-labels.

A selector is called with class probabilities (m, C), features (m, D) or None,
and the circle's index. It returns labels (m,), with −1 for "not chosen". A
row is a cloud or, in segmentation, a point.
"""
import torch
from mmdet3d.registry import TASK_UTILS
from torch import Tensor


@TASK_UTILS.register_module()
class ConfidenceSelector:
    """Choose rows whose top probability exceeds a rising threshold.

    Args:
        threshold (float): The threshold in the first circle.
        step (float): Its rise with each circle.
    """

    def __init__(self, threshold: float = 0.8, step: float = 0.01) -> None:
        self.threshold, self.step = threshold, step

    def __call__(self, scores: Tensor, features: Tensor | None,
                 circle: int) -> Tensor:
        confidence, labels = scores.max(1)
        return torch.where(confidence > self.threshold + self.step * circle,
                           labels, -1)
