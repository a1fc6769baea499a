"""List the source's files whose label seems wrong."""
from typing import Any, NamedTuple

import numpy as np
import torch
from mmdet3d.registry import TASK_UTILS
from mmengine.config import Config

from ..engine import Evidence
from ..engine.prediction import predict_dataset
from ..engine.stages import parse_stages
from ..models import TaskModel

DOUBT_COLUMNS = ('file', 'label', 'suggested', 'confidence')


class Doubt(NamedTuple):
    """A line of ``doubts.csv``, and where its cloud is."""
    row: tuple[str, str, str, float]
    dataset: Any
    cloud: int


def find_doubts(model: TaskModel, pair: Any,
                cfg: Config) -> list[Doubt] | None:
    """Give the doubts, the gravest first, or None if the run cannot tell.

    Every rank must call this.
    """
    reviews = [TASK_UTILS.build(stage.review) for stage in parse_stages(
        cfg.stages) if stage.review] if 'stages' in cfg else []
    if not (reviews and pair.sources and hasattr(reviews[-1], 'doubts')) or (
            given := pair.given('source')) is None:
        return None
    if not reviews[-1].can_vote(labels := torch.from_numpy(given)):
        return None
    found = predict_dataset(model, pair.unlabelled('source'))
    wrong, likeliest = (x.numpy() for x in reviews[-1].doubts(Evidence(
        torch.from_numpy(found.scores), given=labels,
        features=torch.from_numpy(found.features))))
    clouds = [(x, i) for x in pair.sources for i in range(len(x))]
    classes = pair.metainfo['classes']

    def doubt(row: int) -> Doubt:
        dataset, index = clouds[row]
        folder = f'{dataset.domain.folder.name}/' * (len(pair.sources) > 1)
        return Doubt((folder + dataset.cloud_name(index), classes[given[row]],
                      classes[likeliest[row]], float(wrong[row])),
                     dataset, index)

    return [doubt(row) for row in np.argsort(-wrong, kind='stable')
            if wrong[row]]
