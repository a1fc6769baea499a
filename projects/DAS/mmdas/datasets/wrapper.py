"""Feed pseudo-labels into one of mmdet3d's own segmentation datasets."""
from collections.abc import Sequence
from typing import Any

import numpy as np
from mmdet3d.registry import DATASETS
from mmengine.dataset import Compose
from torch.utils.data import Dataset

from ..tasks import PARTS
from .streams import STREAMS, Draw


@DATASETS.register_module()
class PseudoLabelDataset(Dataset):
    """Let ``SelfPacedPseudoLabelHook`` train on a stock ``Seg3DDataset``.

    Whole scenes are predicted, and training crops them, so the labels go in
    ahead of the pipeline. The target's own masks are never opened.

    Args:
        target (dict): Config of the target dataset, whose pipeline prepares
            a whole scene for prediction and loads no labels.
        pipeline (Sequence[dict]): The training pipeline, without the
            transforms that load and map labels.
        source (dict, optional): Config of a labelled dataset, for stages
            without a selector.
    """

    streams, task = STREAMS, PARTS

    def __init__(self, target: dict, pipeline: Sequence[dict],
                 source: dict | None = None) -> None:
        self.target = DATASETS.build(target)
        self.source = DATASETS.build(source) if source else None
        self.pipeline = Compose(pipeline)
        self.metainfo = self.target.metainfo
        self.sizes = dict(target=len(self.target))
        if self.source:
            self.sizes['source'] = len(self.source)

    def size(self, domain: str) -> int:
        """Count the ``'source'`` or ``'target'`` scenes."""
        return self.sizes.get(domain, 0)

    def stream_labels(self, stream: str) -> None:
        """Give the sampler no labels: the source's pipeline loads its own."""

    def unlabelled(self, domain: str) -> Any:
        """Give the target's scenes, for pseudo-labelling."""
        return getattr(self, domain)

    def __len__(self) -> int:
        return min(self.sizes.values())

    def __getitem__(self, key: dict[str, Draw]) -> dict:
        if self.source and 'source' in key:
            return self.source[key['source'].cloud]
        index, labels = key['pseudo'].cloud, np.asarray(key['pseudo'].label)
        info = self.target.get_data_info(index)
        info.pop('eval_ann_info', None)
        info['pts_semantic_mask'] = np.where(
            labels < 0, self.target.ignore_index, labels)
        return self.pipeline(info)
