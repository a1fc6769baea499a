"""The datasets: one domain for scoring, and all of a run's for training."""
import hashlib
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch
from mmdet3d.registry import DATASETS, TRANSFORMS
from mmengine.structures import BaseDataElement
from torch.utils.data import ConcatDataset, Dataset

from ..errors import DataError, MMDASError
from ..tasks import Task
from ..tasks.base import UNKNOWN
from .cloud import Cloud
from .crops import Cropper
from .domain import Domain
from .sampling import fresh_rows
from .scanner import VirtualScanner, refit
from .scenes import with_fields
from .streams import ROLES, Draw, declare_streams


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
        return self._table[self.task.labels(self.domain)]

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
        return {name: torch.from_numpy(np.asarray(values, np.float32))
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
                self.classes, self.open_set, self.only)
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


class _Unlabelled(Dataset):
    """A dataset's clouds, with no way to their labels."""

    def __init__(self, dataset: DomainDataset) -> None:
        self.inputs, self.size = dataset.inputs, len(dataset)

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: int) -> dict:
        return dict(inputs=self.inputs(index))


@DATASETS.register_module()
class DomainPairDataset(Dataset):
    """The training splits of a run's sources and targets, as streams.

    It has no state: a key from ``StreamSampler`` says which cloud each
    stream takes. The files' labels reach training only through a stream that
    is declared with ``labels='files'``.

    Args:
        source (str | dict, optional): See ``domain`` of
            :class:`DomainDataset`. None adapts a model without its source.
        target (str | dict): The same for the target, which is scored.
        classes (Sequence[str]): Source clouds of other classes are dropped.
        domains (dict, optional): Further domains by name, each with a
            ``role`` of ``'source'`` or ``'target'``.
        streams (dict, optional): Further streams by name; see ``Stream``.
        **options: Arguments of :class:`DomainDataset`.
    """

    def __init__(self, source: str | dict | None, target: str | dict,
                 classes: Sequence[str], domains: dict | None = None,
                 streams: dict | None = None, **options: Any) -> None:
        self.domains: dict[str, DomainDataset] = {}
        # The names of the domains behind each name and each role.
        self._groups: dict[str, list[str]] = {role: [] for role in ROLES}
        given: dict = dict(source=source, target=target)
        roles = {role: role for role in ROLES}
        for name, domain in sorted((domains or {}).items()):
            given[name] = dict(domain)
            roles[name] = given[name].pop('role', None)
            if name in ROLES or roles[name] not in ROLES:
                raise MMDASError(f'domains.{name} needs a `role` from '
                                 f'{ROLES}, and a name that is not one.')
        for name, domain in given.items():
            if domain:
                self._add(name, roles[name], domain, classes, options)
        self.streams = declare_streams(streams, list(self.domains))
        self.source = self.domains.get('source')
        self.task = self.domains['target'].task

    def _add(self, name: str, role: str, domain: str | dict,
             classes: Sequence[str], options: dict) -> None:
        if role == 'source':
            options = dict(options, only=classes)
        if self.domains:
            first = next(iter(self.domains.values()))
            options = dict(options, task=first.task.name)
        dataset = DomainDataset(domain, 'train', classes, **options)
        if role == 'target':
            # Files are listed by class, so their order would let labels in.
            dataset.domain.sort_by_content()
        if len(dataset) < 2:
            raise DataError(
                f'{dataset.domain.name} has {len(dataset)} training cloud(s) '
                f'for the classes {list(classes)}, and needs at least 2. '
                'Check the folder and the class names.')
        self.domains[name], self._groups[name] = dataset, [name]
        if name != role:
            self._groups[role].append(name)

    def _members(self, group: str) -> list[DomainDataset]:
        return [self.domains[name] for name in self._groups[group]]

    @property
    def metainfo(self) -> dict:
        """The classes, the target's preprocessing and a hash of the data."""
        target = self.domains['target']
        return dict(
            target.metainfo, preprocessing=target.domain.preprocessing,
            data=[f'{len(d)} clouds, {d.domain.store.digest[:12]}'
                  for d in self.domains.values()])

    @property
    def sizes(self) -> dict[str, int]:
        """The number of clouds of each role that there is."""
        return {role: self.size(role) for role in ROLES if self._groups[role]}

    def size(self, group: str) -> int:
        """Count the clouds of a domain or a role."""
        return sum(map(len, self._members(group)))

    def unlabelled(self, group: str) -> Dataset:
        """Give a domain's or a role's fixed samples, for prediction."""
        return ConcatDataset(list(map(_Unlabelled, self._members(group))))

    def stream_labels(self, name: str) -> np.ndarray | None:
        """Give the files' labels of a stream, if it is declared with them."""
        if self.streams[name].labels != 'files':
            return None
        labels = [d.labels for d in self._members(self.streams[name].domain)]
        if all((x < 0).all() for x in labels):
            raise DataError(
                f'This method trains on the {name} stream, for which there '
                'are no labelled clouds. Give some, or choose another method.')
        return np.concatenate(labels)

    def _locate(self, group: str,
                index: int) -> tuple[DomainDataset, int, int]:
        """Give a cloud's dataset, its index there and its id in the run."""
        before = 0
        for name, dataset in self.domains.items():
            if name in self._groups[group]:
                if index < len(dataset):
                    return dataset, index, before + index
                index -= len(dataset)
            before += len(dataset)
        raise IndexError(index)

    def __len__(self) -> int:
        return min(self.sizes.values())

    def __getitem__(self, key: dict[str, Draw]) -> dict:
        batch = {}
        for name, draw in key.items():
            stream = self.streams[name]
            dataset, index, number = self._locate(stream.domain, draw.cloud)
            near = (partial(dataset.drawn_labels, index)
                    if stream.labels == 'files' else
                    None if draw.label is None else draw.label.view)
            inputs, rows = dataset.draw(index, draw.seed, near)
            known: dict = dict(ids=number)
            if stream.labels == 'files':
                known['labels'] = dataset.drawn_labels(index, rows)
            for part, x in dict(labels=draw.label,
                                weights=draw.weight).items():
                if x is not None:
                    known[part] = self.task.carry(x, dataset.domain, index,
                                                  rows)
            batch[name] = dict(inputs | known,
                               guessed=stream.labels == 'selector')
        return dict(inputs=batch)
