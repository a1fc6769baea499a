"""Decide, without labels, whether self-training is safe on a target."""
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from mmdet3d.registry import TASK_UTILS

from .stages import SETTLING


class Ruling(NamedTuple):
    """Whether self-training is kept, and why, as a clause."""
    kept: bool
    reason: str


@TASK_UTILS.register_module()
class HarmGuard:
    """Allow self-training only where it is known to help.

    It learns from groups of similar clouds, and draws each class equally
    often. On few clouds there are no groups. Where some classes are absent
    or rare, their few false labels weigh as much as all the true ones. And
    where virtual scans of the source are harder than the real ones, their
    labels teach all that pseudo-labels could, without the errors.

    Args:
        clouds (int): The fewest target clouds for each class of the model.
        evenness (float): The least evenness of the predicted classes, which
            is 0 for one class and 1 for equal shares: their perplexity, less
            one, over the most that this can be.
        epochs (int): The fewest epochs of self-training. In fewer, the rate
            does not come down again, and the model ends unsettled.
    """

    def __init__(self, clouds: int = 10, evenness: float = 0.7,
                 epochs: int = SETTLING) -> None:
        self.clouds, self.evenness, self.epochs = clouds, evenness, epochs

    def __call__(self, scores: np.ndarray, epochs: int,
                 scans: Callable[[], np.ndarray] | None = None) -> Ruling:
        """Judge by the length of the stage, and by the unadapted model's
        probabilities (m, C) for the target. ``scans`` predicts those for the
        source's virtual scans, if it has any."""
        if epochs < self.epochs:
            return Ruling(False, f'self-training needs {self.epochs} epochs '
                          f'to settle, and this run leaves it {epochs}')
        count, classes = scores.shape
        if count < self.clouds * classes:
            return Ruling(
                False, f'the target has {count} clouds, and {classes} classes '
                f'need {self.clouds * classes}')
        shares = np.unique(scores.argmax(1), return_counts=True)[1] / count
        effective = np.exp(-shares @ np.log(shares))
        filled = (f'the target is as varied as {effective:.1f} equal classes, '
                  f'of {classes}')
        if effective - 1 < self.evenness * (classes - 1):
            return Ruling(False, f'{filled}, and on so lopsided a target '
                          'self-training can split or erase classes')
        if scans and scores.max(1).mean() > scans().max(1).mean():
            return Ruling(False, 'the model is surer of the target than of '
                          "the source's virtual scans, so no gap is left to "
                          'close')
        return Ruling(True, f'{filled}, and has enough clouds of each')
