"""Predict a whole dataset, with the ranks sharing the work."""
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from mmengine.dataset import pseudo_collate
from mmengine.dist import all_gather_object, get_dist_info
from torch import Tensor, nn

from ..tasks import Task


@dataclass
class Predictions:
    """A model's output for n clouds of a dataset.

    Attributes:
        dataset (Dataset): The clouds. A ``DomainDataset`` or ``Draws`` also
            has their names and labels.
        indices (np.ndarray): Which of them were predicted, shape (n,).
        scores (np.ndarray): Probabilities, shape (n, C) or (n, N, C); for
            scenes of different sizes, an array of n arrays.
        features (np.ndarray): Global features, shape (n, D).
    """
    dataset: Any
    indices: np.ndarray
    scores: np.ndarray
    features: np.ndarray

    def __len__(self) -> int:
        return len(self.indices)

    @property
    def task(self) -> Task:
        """What was labelled."""
        return self.dataset.task

    @cached_property
    def labels(self) -> np.ndarray:
        """The predicted classes, shape (n,) or (n, N)."""
        return self.scores.argmax(-1)

    @property
    def confidence(self) -> np.ndarray:
        """Each cloud's top probability, or its points' mean, shape (n,)."""
        return self.scores.max(-1).reshape(len(self), -1).mean(1)

    @cached_property
    def truth(self) -> np.ndarray:
        """The dataset's labels, with −1 for none."""
        return self.dataset.labels[self.indices]

    def points(self, row: int) -> np.ndarray:
        """Give a cloud, shape (N, 3)."""
        return self.dataset.inputs(self.indices[row])['points'].numpy()

    def name(self, row: int) -> str:
        """Give a cloud's file name."""
        return self.dataset.cloud_name(self.indices[row])

    def softened(self, temperature: float) -> 'Predictions':
        """Give the probabilities of logits divided by a temperature."""
        logits = torch.from_numpy(self.scores).double().clamp(min=1e-45).log()
        return replace(
            self, scores=(logits / temperature).softmax(-1).float().numpy())

    def scored(self) -> dict:
        """Compare the predictions with the labels; see ``Task.score``."""
        meta = self.dataset.metainfo
        return self.task.score(self.truth, self.labels, meta['classes'],
                               meta['open_set'])


def _start_copy(sample: Any) -> list[Tensor]:
    """Give the scores and the feature, whole once the GPU is waited for."""
    if 'pred_score' in sample:
        outputs = sample.pred_score, sample.pred_feat
    else:  # One of mmdet3d's own segmentors.
        logits = sample.pts_seg_logits.pts_seg_logits
        outputs = logits.T.softmax(1), logits.new_empty(0)
    return [x.float().to('cpu', non_blocking=x.is_cuda) for x in outputs]


def _stack(arrays: tuple[np.ndarray, ...]) -> np.ndarray:
    if len({x.shape for x in arrays}) == 1:
        return np.stack(arrays)
    return np.fromiter(arrays, object)


@torch.no_grad()
def predict_dataset(model: nn.Module, dataset: Any,
                    indices: np.ndarray | None = None, batch_size: int = 32,
                    alone: bool = False) -> Predictions:
    """Run ``test_step`` in eval mode, on all clouds or on some.

    Unless it works ``alone``, every rank must call this, and gets all the
    predictions. Ranks take whole batches, so their number changes nothing.
    """
    rank, world_size = (0, 1) if alone else get_dist_info()
    indices = np.arange(len(dataset)) if indices is None else indices
    if getattr(getattr(model, 'task', None), 'tiled', False):
        batch_size = 1  # Blocks differ in size.
    training = model.training
    model.eval()
    mine: dict[int, list] = {}
    for first in range(0, len(indices), batch_size)[rank::world_size]:
        batch = [dataset[i] for i in indices[first:][:batch_size].tolist()]
        samples = model.test_step(pseudo_collate(batch))  # type: ignore
        mine.update(enumerate(map(_start_copy, samples), first))
    model.train(training)
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    # As arrays: a tensor's row would be pickled with its whole batch.
    mine = {row: [x.numpy() for x in pair] for row, pair in mine.items()}
    for part in () if alone else all_gather_object(mine):
        mine.update(part)
    return Predictions(dataset, indices, *map(
        _stack, zip(*(mine[row] for row in sorted(mine)), strict=True)))
