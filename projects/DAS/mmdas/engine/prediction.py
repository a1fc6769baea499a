"""Predict a whole dataset, with the ranks sharing the work."""
from typing import Any, NamedTuple

import torch
from mmengine.dataset import pseudo_collate
from mmengine.dist import all_gather_object, get_dist_info
from torch import Tensor, nn


class Prediction(NamedTuple):
    """One cloud's probabilities, (C,) or (N, C), and global feature if any."""
    scores: Tensor
    feature: Tensor | None


def _to_host(x: Tensor) -> Tensor:
    """Start a copy, which is whole once the GPU has been waited for."""
    return x.to('cpu', non_blocking=x.is_cuda)


def _read(sample: Any) -> Prediction:
    if 'pred_score' not in sample:  # One of mmdet3d's own segmentors.
        logits = sample.pts_seg_logits.pts_seg_logits
        return Prediction(_to_host(logits.T.softmax(1)), None)
    feature = sample.get('pred_feat')
    return Prediction(_to_host(sample.pred_score),
                      None if feature is None else _to_host(feature))


@torch.no_grad()
def predict_dataset(model: nn.Module, dataset: Any,
                    batch_size: int) -> list[Prediction]:
    """Run ``test_step`` in eval mode; every rank gets all the predictions.

    Ranks take whole batches, so their number does not change the result.
    """
    rank, world_size = get_dist_info()
    indices = range(len(dataset))
    training = model.training
    model.eval()
    mine: dict[int, Prediction] = {}
    for first in indices[::batch_size][rank::world_size]:
        batch = [dataset[i] for i in indices[first:first + batch_size]]
        samples = model.test_step(pseudo_collate(batch))  # type: ignore
        mine.update(enumerate(map(_read, samples), first))
    model.train(training)
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    merged = {
        i: p
        for part in all_gather_object(mine)
        for i, p in part.items()
    }
    return [merged[i] for i in indices]
