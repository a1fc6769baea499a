"""Scores in percent, from labels and predictions."""
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from mmdet3d.registry import METRICS
from mmengine.evaluator import BaseMetric


def confusion_matrix(truth: np.ndarray, predicted: np.ndarray,
                     num_classes: int) -> np.ndarray:
    """Count each true class (row) by prediction (column), skipping −1."""
    known = truth >= 0
    cells = truth[known] * num_classes + predicted[known]
    return np.bincount(cells, minlength=num_classes**2).reshape(
        num_classes, num_classes)


def _shape_iou(matrix: np.ndarray) -> float:
    """Average the IoU over the parts in a shape's labels or predictions."""
    hits = matrix.diagonal()
    union = matrix.sum(0) + matrix.sum(1) - hits
    return (hits[union > 0] / union[union > 0]).mean()


def score(truth: np.ndarray,
          predicted: np.ndarray,
          classes: Sequence[str],
          open_set: bool = False) -> dict:
    """Score predictions. Classes with no true member are skipped.

    Args:
        truth (np.ndarray): Labels (n,), or (n, N) for parts; −1 is skipped.
        predicted (np.ndarray): Predictions of the same shape.
        classes (Sequence[str]): The class names.
        open_set (bool): Whether the last class is ``unknown``.

    Returns:
        dict: ``metrics``, ``per_class`` (recall by name) and
        ``confusion_matrix``; each is empty if nothing is labelled.
    """
    # Labels of clouds say nothing of parts, nor the other way round.
    if truth.shape != predicted.shape or (truth < 0).all():
        return dict(metrics={}, per_class={}, confusion_matrix=[])
    matrix = confusion_matrix(truth, predicted, len(classes))
    recalls = {
        i: 100 * row[i] / row.sum()
        for i, row in enumerate(matrix) if row.any()
    }
    metrics = {
        'accuracy/top1': 100 * matrix.trace() / matrix.sum(),
        'accuracy/mean_class': np.mean(list(recalls.values()))
    }
    known = [r for i, r in recalls.items() if i != len(classes) - 1]
    if open_set and known and len(classes) - 1 in recalls:
        os_star, unk = np.mean(known), recalls[len(classes) - 1]
        hos = 2 * os_star * unk / (os_star + unk) if os_star + unk else 0
        metrics.update(os_star=os_star, unk=unk, hos=hos)
    if truth.ndim == 2:
        metrics['miou'] = 100 * np.mean([
            _shape_iou(confusion_matrix(t, p, len(classes)))
            for t, p in zip(truth, predicted, strict=True) if t.max() >= 0
        ])
    return dict(
        metrics={name: float(value) for name, value in metrics.items()},
        per_class={classes[i]: float(r) for i, r in recalls.items()},
        confusion_matrix=matrix.tolist())


@METRICS.register_module()
class DomainMetric(BaseMetric):
    """Accuracy, with HOS on an open set and per-shape mIoU on parts.

    Args:
        details (bool): Also give ``per_class/<name>`` and the
            ``confusion_matrix``.
        **kwargs: Arguments of ``BaseMetric``.
    """

    default_prefix = ''

    def __init__(self, details: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.details = details

    def process(self, data_batch: object,
                data_samples: Sequence[dict]) -> None:
        for sample in data_samples:
            self.results.append(
                (sample['gt_label'].cpu(), sample['pred_label'].cpu()))

    def compute_metrics(self, results: list) -> dict:
        if not results:
            return {}
        truth, predicted = (torch.stack(column).squeeze(1).numpy()
                            for column in zip(*results, strict=True))
        scores = score(truth, predicted, self.dataset_meta['classes'],
                       self.dataset_meta.get('open_set', False))
        metrics = scores['metrics']
        if self.details and metrics:
            for name, recall in scores['per_class'].items():
                metrics[f'per_class/{name}'] = recall
            metrics['confusion_matrix'] = torch.tensor(
                scores['confusion_matrix'])
        return metrics
