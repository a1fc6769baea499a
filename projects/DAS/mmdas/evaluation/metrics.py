"""The registered metric, which the task computes."""
from collections.abc import Sequence
from typing import Any

import torch
from mmdet3d.registry import METRICS
from mmengine.evaluator import BaseMetric

from ..tasks import get_task


@METRICS.register_module()
class DomainMetric(BaseMetric):
    """Accuracy, with HOS on an open set and mIoU on parts and scenes.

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
        meta = self.dataset_meta
        for sample in data_samples:
            # As arrays: a tensor's row would be pickled with its whole batch.
            truth, predicted = (torch.as_tensor(sample[key]).cpu().numpy()
                                for key in ('gt_label', 'pred_label'))
            self.results.append(get_task(meta['task']).tally(
                truth, predicted, meta['classes']))

    def compute_metrics(self, results: list) -> dict:
        if not results:
            return {}
        meta = self.dataset_meta
        scores = get_task(meta['task']).total(results, meta['classes'],
                                              meta['open_set'])
        metrics = scores['metrics']
        if self.details and metrics:
            for name, recall in scores['per_class'].items():
                metrics[f'per_class/{name}'] = recall
            metrics['confusion_matrix'] = torch.tensor(
                scores['confusion_matrix'])
        return metrics
