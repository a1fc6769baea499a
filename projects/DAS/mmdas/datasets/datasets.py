"""The dataset of one domain."""
import hashlib
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from mmdet3d.registry import DATASETS, TRANSFORMS
from mmengine.structures import BaseDataElement
from torch.utils.data import Dataset

from ..tasks import Task
from ..tasks.base import UNKNOWN
from .answers import locate
from .cloud import Cloud
from .crops import Cropper
from .domain import Domain
from .sampling import fresh_rows
from .scanner import VirtualScanner, refit
from .scenes import with_fields


@DATASETS.register_module()
class DomainDataset(Dataset):
    """One split of one domain. Its items are the fixed samples, with their
    labels, for prediction and scoring.

    Args:
        domain (str | dict): The domain's name or path, or a dict with that
            as ``name`` and with options of its own, such as ``up``. Among
            them may be ``transforms``: configs of functions from a dense
            ``Cloud`` and a NumPy generator to a new one, for :meth:`draw`.
            With ``scanner``, the arguments of a ``VirtualScanner``, every
            draw and every item is a scan of its cloud. ``cropper`` has those
            of the ``Cropper`` of scenes.
        split (str): ``'train'``, ``'val'`` or ``'test'``.
        classes (Sequence[str]): The class names, in label order. Clouds of
            other classes get the label −1 and are not scored.
        open_set (bool): Add a last class, ``unknown``, for those clouds.
        only (Sequence[str], optional): Drop clouds labelled as other classes.
        unscored (Sequence): Answers; their clouds or regions lose all labels.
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
                 unscored: Sequence = (),
                 **options: Any) -> None:
        own = dict(name=domain) if isinstance(domain, str) else dict(domain)
        self.options: dict = dict(options, split=split) | own
        self.transform_configs = self.options.pop('transforms', None) or ()
        self.transforms = list(map(TRANSFORMS.build, self.transform_configs))
        scanner = self.options.pop('scanner', None)
        self.scanner = VirtualScanner(**scanner) if scanner else None
        if scanner:
            self.transform_configs = [scanner, *self.transform_configs]
        self.classes, self.open_set, self.only = list(classes), open_set, only
        cropper = self.options.pop('cropper', None)
        self.cropper = Cropper(**cropper or {})
        if cropper:
            self.transform_configs = [cropper, *self.transform_configs]
        self.unscored = unscored
        if not lazy_init:
            self.options['task'] = self.task.name

    @cached_property
    def domain(self) -> Domain:
        """The clouds."""
        domain = Domain(**self.options)
        if self.only:
            domain.keep_classes(self.only)
        return domain

    @property
    def task(self) -> Task:
        """What is labelled."""
        return self.domain.task

    @cached_property
    def _table(self) -> np.ndarray:
        """The model's label for each of the domain's own."""
        table = self.domain.label_table(self.classes)
        # Folders that name no class at all, such as dates, are no labels.
        if self.open_set and (self.domain.labels(self.classes) >= 0).any():
            return self.domain.label_table(self.classes, len(self.classes))
        return table

    @cached_property
    def labels(self) -> np.ndarray:
        """Shape (n,) or (n, N), with −1 where there is no label."""
        domain = self.domain
        labels = self._table[self.task.labels(domain)]
        for index, answer, rows in locate(domain, self.unscored):
            if answer.place:
                count = domain.store.counts[domain.rows[index]]
                fixed = np.arange(labels.shape[1]) % count
                labels[index, np.isin(fixed, rows)] = -1
            else:
                labels[index] = -1
        return labels

    @property
    def label_digest(self) -> str:
        """A hash of the labels, which that of the clouds leaves out."""
        return hashlib.sha256(self.labels.tobytes()).hexdigest()

    @property
    def metainfo(self) -> dict:
        """The model's class names, whether the last is ``unknown``, and the
        task if it is known yet."""
        return dict(classes=self.classes + [UNKNOWN] * self.open_set,
                    open_set=self.open_set,
                    task=self.options.get('task'))

    def _inputs(self, cloud: Cloud) -> dict[str, torch.Tensor]:
        arrays = dict(points=cloud.xyz)
        arrays |= with_fields(cloud, self.domain.fields)
        if 'weights' in cloud.fields:
            arrays['weights'] = cloud.fields['weights']
        return {name: torch.from_numpy(np.require(values, np.float32, 'W'))
                for name, values in arrays.items()}

    def inputs(self, index: int) -> dict[str, torch.Tensor]:
        """Give a fixed sample's ``points`` (N, 3) and fields (N, F); of
        a scene, a whole block's."""
        if self.task.tiled:
            return self._inputs(self.domain.dense(index))
        if self.scanner and not self.task.labels_points:
            return self.draw(index, int(index))[0]
        return self._inputs(self.domain.fixed(index))

    def cloud_name(self, index: int) -> str:
        """Name a cloud's file."""
        return self.domain.cloud_name(index)

    def draw(self, index: int, seed: int,
             near: Callable[[], np.ndarray] | None = None
             ) -> tuple[dict[str, torch.Tensor], np.ndarray]:
        """Transform a dense cloud and sample it afresh, or crop a block
        where the labels are that ``near`` gives for its rows.

        Returns:
            tuple: As :meth:`inputs`, and each point's row in the dense cloud.
            A transform gives −1 as the ``row`` of a point that it makes up.
        """
        cloud, rng = self.domain.dense(index), np.random.default_rng(seed)
        cloud.fields['row'] = np.arange(len(cloud))
        settings = self.domain.preprocessing
        if self.scanner:
            heights = cloud.xyz[:, 2]
            cloud = refit(self.scanner(cloud, rng), settings)
            if settings.get('ground'):
                cloud.xyz[:, 2] += heights[cloud.fields['row']].mean()
        for transform in self.transforms:
            cloud = transform(cloud, rng)
        count = settings['num_points']
        if self.task.tiled:
            cloud = self.cropper(cloud, count, settings['grid'],
                                 near()[cloud.fields['row']] if near else None,
                                 rng)
        else:
            cloud = cloud.take(fresh_rows(cloud.xyz, count, rng,
                                          settings.get('edges', False)))
        return self._inputs(cloud), cloud.fields['row']

    def drawn_labels(self, index: int,
                     rows: np.ndarray | None = None) -> np.ndarray:
        """Give the files' labels for what :meth:`draw` drew, or for all."""
        if rows is None:
            rows = np.arange(self.domain.store.counts[self.domain.rows[index]])
        return self._table[self.task.drawn_labels(self.domain, index, rows)]

    def other_splits(self) -> Iterator[tuple['DomainDataset', np.ndarray]]:
        """Yield the domain's remaining clouds, as datasets and indices."""
        seen = set(map(self.cloud_name, range(len(self))))
        for split in ('train', 'val', 'test'):
            other = type(self)(
                self.options | dict(split=split, task=self.task.name), split,
                self.classes, self.open_set, self.only,
                unscored=self.unscored)
            names = list(map(other.cloud_name, range(len(other))))
            if new := [i for i, name in enumerate(names) if name not in seen]:
                yield other, np.array(new)
            seen.update(names)

    def __len__(self) -> int:
        return len(self.domain)

    def __getitem__(self, index: int) -> dict:
        label = torch.from_numpy(np.atleast_1d(self.labels[index]))
        return dict(inputs=self.inputs(index),
                    data_samples=BaseDataElement(gt_label=label))
