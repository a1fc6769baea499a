"""The datasets: one domain for scoring, and a pair of them for training."""
import hashlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from mmdet3d.registry import DATASETS
from mmengine.structures import BaseDataElement
from torch.utils.data import Dataset

from ..errors import DataError
from .domain import Domain

UNKNOWN = 'unknown'


@DATASETS.register_module()
class DomainDataset(Dataset):
    """One split of one domain, unaugmented, for prediction and scoring.

    Args:
        domain (str | dict): The domain's name or path, or a dict with that
            as ``name`` and with options of its own, such as ``up``.
        split (str): ``'train'``, ``'val'`` or ``'test'``.
        classes (Sequence[str]): The class names, in label order. Clouds of
            other classes get the label −1 and are not scored.
        open_set (bool): Add a last class, ``unknown``, for those clouds.
        only (Sequence[str], optional): Drop clouds labelled as other classes.
        lazy_init (bool): Read no file until a cloud is needed.
        **options: Arguments of :class:`Domain`.
    """

    def __init__(self,
                 domain: str | dict,
                 split: str,
                 classes: Sequence[str],
                 open_set: bool = False,
                 only: Sequence[str] | None = None,
                 lazy_init: bool = False,
                 **options: Any) -> None:
        own = dict(name=domain) if isinstance(domain, str) else dict(domain)
        self.options: dict = dict(options, split=split) | own
        self.classes, self.open_set, self.only = list(classes), open_set, only
        if not lazy_init:
            len(self)

    @cached_property
    def domain(self) -> Domain:
        """The clouds."""
        domain = Domain(**self.options)
        if self.only:
            domain.keep_classes(self.only)
        return domain

    @cached_property
    def labels(self) -> np.ndarray:
        """Shape (n,) or (n, N), with −1 where there is no label."""
        labels = self.domain.labels(self.classes)
        # Folders that name no class at all, such as dates, are no labels.
        if not self.open_set or (labels < 0).all():
            return labels
        return self.domain.labels(self.classes, other=len(self.classes))

    @property
    def label_digest(self) -> str:
        """A hash of the labels, which that of the clouds leaves out."""
        return hashlib.sha256(self.labels.tobytes()).hexdigest()

    @property
    def metainfo(self) -> dict:
        """The model's class names, and whether the last is ``unknown``."""
        return dict(classes=self.classes + [UNKNOWN] * self.open_set,
                    open_set=self.open_set)

    def points(self, index: int) -> torch.Tensor:
        """Give a cloud, shape (N, 3)."""
        return torch.from_numpy(self.domain.points(index))

    def __len__(self) -> int:
        return len(self.domain)

    def __getitem__(self, index: int) -> dict:
        label = torch.from_numpy(np.atleast_1d(self.labels[index]))
        return dict(inputs=dict(points=self.points(index)),
                    data_samples=BaseDataElement(gt_label=label))


class _Unlabelled(Dataset):
    """A dataset's clouds, with no way to their labels."""

    def __init__(self, dataset: DomainDataset) -> None:
        self.points, self.size = dataset.points, len(dataset)

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: int) -> dict:
        return dict(inputs=dict(points=self.points(index)))


@DATASETS.register_module()
class DomainPairDataset(Dataset):
    """The training splits of a labelled source and an unlabelled target.

    It has no state: a key from ``StreamSampler`` says which cloud each
    stream takes, and with which label.

    Args:
        source (str | dict, optional): See ``domain`` of
            :class:`DomainDataset`. None adapts a model without its source.
        target (str | dict): The same for the target.
        classes (Sequence[str]): Source clouds of other classes are dropped.
        **options: Arguments of :class:`DomainDataset`.
    """

    def __init__(self, source: str | dict | None, target: str | dict,
                 classes: Sequence[str], **options: Any) -> None:
        own: dict = dict(options, only=classes)
        self.source = (DomainDataset(source, 'train', classes, **own)
                       if source else None)
        self.target = DomainDataset(target, 'train', classes, **options)
        # Files are listed by class, so their order would let labels in.
        self.target.domain.sort_by_content()
        for dataset in (self.source, self.target):
            if dataset is not None and len(dataset) < 2:
                raise DataError(
                    f'{dataset.domain.name} has {len(dataset)} training '
                    f'cloud(s) for the classes {list(classes)}, and needs at '
                    'least 2. Check the folder and the class names.')

    @property
    def metainfo(self) -> dict:
        """The classes, the target's preprocessing and a hash of the data."""
        domains = [d.domain for d in (self.source, self.target) if d]
        return dict(
            self.target.metainfo,
            preprocessing=self.target.domain.preprocessing,
            data=[f'{len(d)} clouds, {d.store.digest[:12]}' for d in domains])

    @property
    def sizes(self) -> dict[str, int]:
        """The number of clouds in each domain that there is."""
        domains = dict(source=self.source, target=self.target)
        return {name: len(d) for name, d in domains.items() if d}

    def stream_labels(self, stream: str) -> np.ndarray:
        """Give the labels of the ``'source'`` or the ``'oracle'`` stream."""
        dataset = self.source if stream == 'source' else self.target
        if dataset is None or (dataset.labels < 0).all():
            raise DataError(
                f'This method trains on the {stream} stream, for which there '
                'are no labelled clouds. Give some, or choose another method.')
        return dataset.labels

    def unlabelled(self, domain: str) -> Dataset:
        """Give the ``'source'`` or ``'target'`` clouds, for prediction."""
        return _Unlabelled(getattr(self, domain))

    def __len__(self) -> int:
        return min(self.sizes.values())

    def __getitem__(self, key: dict[str, tuple]) -> dict:
        inputs, labels = {}, {}
        for stream, (index, label) in key.items():
            dataset = self.source if stream == 'source' else self.target
            assert dataset is not None
            inputs[stream] = dataset.points(index)
            if label is not None:
                labels[stream] = torch.as_tensor(label, dtype=torch.int64)
        return dict(inputs=inputs, data_samples=labels)
