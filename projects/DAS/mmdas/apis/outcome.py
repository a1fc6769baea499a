"""What a model makes of a dataset."""
from dataclasses import dataclass

import numpy as np
import torch

from ..datasets import DomainDataset
from ..engine.prediction import predict_dataset
from ..evaluation import score
from ..models import TaskModel


@dataclass
class Outcome:
    """A model's predictions for some clouds of a dataset.

    Attributes:
        dataset (DomainDataset): The clouds, with their names and labels.
        indices (np.ndarray): Which of them were predicted, shape (n,).
        scores (np.ndarray): Probabilities, shape (n, C) or (n, N, C).
        features (np.ndarray): Global features, shape (n, D).
    """
    dataset: DomainDataset
    indices: np.ndarray
    scores: np.ndarray
    features: np.ndarray

    @classmethod
    def of(cls, model: TaskModel, dataset: DomainDataset,
           indices: np.ndarray | None = None) -> 'Outcome':
        """Predict all clouds, or some. Every rank must call this."""
        indices = np.arange(len(dataset)) if indices is None else indices
        subset = torch.utils.data.Subset(dataset, indices.tolist())
        scores, features = (
            torch.stack(column).float().numpy() for column in zip(
                *predict_dataset(model, subset, batch_size=32), strict=True))
        return cls(dataset, indices, scores, features)

    def scored(self) -> dict:
        """Compare the predictions with the labels; see ``score``."""
        return score(self.dataset.labels[self.indices], self.scores.argmax(-1),
                     **self.dataset.metainfo)
