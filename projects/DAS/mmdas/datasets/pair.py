"""The dataset for training: all of a run's domains, as streams."""
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from mmdet3d.registry import DATASETS
from torch.utils.data import ConcatDataset, Dataset

from ..errors import DataError, MMDASError
from .answer_dataset import AnswerDataset
from .datasets import DomainDataset
from .streams import ROLES, Draw, declare_streams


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
            ``role`` of ``'source'``, ``'target'`` or ``'answers'``. The last
            are labelled target clouds; see :class:`AnswerDataset`.
        sensor (dict, optional): Preprocessing for prediction, where it is
            not the target's, since that only stands in for one.
        streams (dict, optional): Further streams by name; see ``Stream``.
        **options: Arguments of :class:`DomainDataset`.
    """

    def __init__(self, source: str | dict | None, target: str | dict,
                 classes: Sequence[str], domains: dict | None = None,
                 streams: dict | None = None, sensor: dict | None = None,
                 **options: Any) -> None:
        self.sensor = dict(sensor or {})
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
        self.sources = self.members('source')
        self.task = self.domains['target'].task

    def _add(self, name: str, role: str, domain: str | dict,
             classes: Sequence[str], options: dict) -> None:
        if role == 'source':
            options = dict(options, only=classes)
        if self.domains:
            first = next(iter(self.domains.values()))
            options = dict(options, task=first.task.name)
        kind: Any = (AnswerDataset if isinstance(domain, dict)
                     and 'answers' in domain else DomainDataset)
        dataset = kind(domain, 'train', classes, **options)
        if role == 'target':
            # Files are listed by class, so their order would let labels in.
            dataset.domain.sort_by_content()
        if len(dataset) < 1 + (role != 'answers'):
            raise DataError(
                f'{dataset.domain.name} has {len(dataset)} training cloud(s) '
                f'for the classes {list(classes)}, and needs at least 2. '
                'Check the folder and the class names.')
        self.domains[name] = dataset
        self._groups[role].append(name)
        self._groups.setdefault(name, [name])

    def members(self, group: str) -> list[DomainDataset]:
        """Give a domain, or the domains of a role."""
        return [self.domains[name] for name in self._groups[group]]

    @property
    def metainfo(self) -> dict:
        """The classes, the target's preprocessing and a hash of the data."""
        target = self.domains['target']
        return dict(
            target.metainfo,
            preprocessing=target.domain.preprocessing | self.sensor,
            data=[f'{len(d)} clouds, {d.domain.store.digest[:12]}'
                  for d in self.domains.values()])

    @property
    def sizes(self) -> dict[str, int]:
        """The number of clouds of each role that there is."""
        return {role: self.size(role) for role in ROLES if self._groups[role]}

    def size(self, group: str) -> int:
        """Count the clouds of a domain or a role."""
        return sum(map(len, self.members(group)))

    def unlabelled(self, group: str) -> Dataset:
        """Give a domain's or a role's fixed samples, for prediction."""
        return ConcatDataset(list(map(_Unlabelled, self.members(group))))

    def stream_labels(self, name: str) -> np.ndarray | None:
        """Give the files' labels of a stream, if it is declared with them."""
        if self.streams[name].labels != 'files':
            return None
        labels = [d.labels for d in self.members(self.streams[name].domain)]
        if all((x < 0).all() for x in labels):
            raise DataError(
                f'This method trains on the {name} stream, for which there '
                'are no labelled clouds. Give some, or choose another method.')
        return np.concatenate(labels)

    def given(self, stream: str) -> np.ndarray | None:
        """Give what is known of the class of each of a stream's objects: the
        files' label if it is declared with them, and else any answer."""
        if self.task.labels_points:
            return None
        if self.streams[stream].labels == 'files':
            return self.stream_labels(stream)
        known = {(d.domain.name, d.cloud_name(i)): label
                 for d in self.members('answers')
                 for i, label in enumerate(d.labels)}
        return np.array([
            known.get((d.domain.name, d.cloud_name(i)), -1)
            for d in self.members(self.streams[stream].domain)
            for i in range(len(d))]) if known else None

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
