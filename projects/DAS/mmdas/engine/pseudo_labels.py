"""Predict the target, and let a selector label it."""
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from .prediction import Prediction, predict_dataset
from .selectors import Evidence, Source


def _features(predictions: list[Prediction]) -> Tensor:
    return torch.stack(
        [p.feature for p in predictions if p.feature is not None])


def pseudo_label(model: nn.Module, pair: Any,
                 selector: Callable[[Evidence], Tensor], circle: int,
                 batch_size: int) -> tuple[list[Tensor], list[int]]:
    """Label a pair's target. Every rank must call this, and all agree.

    Returns:
        tuple: Each cloud's label or its points' labels, with −1 for not
        chosen; and the number of labels in each class.
    """

    def predict(domain: str) -> list[Prediction]:
        return predict_dataset(model, pair.unlabelled(domain), batch_size)

    source = Source(lambda: _features(predict('source')),
                    lambda: torch.from_numpy(pair.stream_labels('source')))
    predictions = predict('target')
    rows = [torch.atleast_2d(p.scores) for p in predictions]
    per_cloud = predictions[0].scores.dim() == 1
    flat = selector(Evidence(torch.cat(rows), circle,
                             _features(predictions) if per_cloud else None,
                             source))
    labels = list(flat if per_cloud else flat.split(list(map(len, rows))))
    return labels, flat[flat >= 0].bincount(minlength=rows[0].size(1)).tolist()
