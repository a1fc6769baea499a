"""Adapt and predict on arrays, in scikit-learn's manner."""
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from ..datasets import Cloud
from ..datasets.cache import cache_in
from ..datasets.readers.misreads import blank_markers
from ..errors import DataError
from ..files import output
from ..tasks.base import UNKNOWN
from .adapt import adapt
from .inferencer import CloudInferencer

Clouds = Iterable[np.ndarray | torch.Tensor | Cloud]


def _as_clouds(clouds: Clouds, name: str) -> list[Cloud]:
    found = []
    for i, item in enumerate(clouds):
        if isinstance(item, torch.Tensor):
            item = item.detach().cpu().numpy()
        cloud = item if isinstance(item, Cloud) else Cloud(np.asarray(item))
        shape = cloud.xyz.shape
        if len(shape) not in (2, 3) or shape[-1] < 3:
            raise DataError(f'{name}[{i}] has the shape {shape}. Give a list '
                            'of clouds, each of shape (n, 3).')
        xyz = cloud.xyz.reshape(-1, shape[-1])[:, :3].astype(np.float64)
        blank_markers(xyz)
        found.append(replace(cloud, xyz=xyz, id=f'{name}[{i}]'))
    if not found:
        raise DataError(f'{name} is empty. Give a list of clouds.')
    return found


def _save(folder: Path, clouds: Sequence[Cloud],
          labels: Sequence[dict] | None = None) -> Path:
    folder.mkdir(parents=True)
    for i, cloud in enumerate(clouds):
        fields: dict = {name: values for name, values in cloud.fields.items()
                        if name != 'label'}
        np.savez(folder / f'{i:06}.npz', points=cloud.xyz, **fields,
                 **labels[i] if labels else {})
    return folder


class CloudAdapter(ClassifierMixin, BaseEstimator):
    """What ``mmdas adapt`` and ``mmdas predict`` do, on lists of clouds.

    A cloud is an array or tensor (n, 3), of any n, or a ``Cloud``. Further
    columns are not used. With a label for each point, every method gives a
    list with an array for each cloud.

    Args:
        method (str, optional): By default DAS+.
        preset (str, optional): By default ``'full'`` only with a GPU.
        epochs (int, optional): The length of the whole schedule.
        points (int, optional): The points that the network takes.
        seed (int, optional): The random seed.
        device (str, optional): By default a GPU, if there is one.
        work_dir (str | Path, optional): Keep the run, with its model file,
            its report and a copy of the clouds, in this new folder.
        options (dict, optional): Further arguments of ``adapt``, such as
            ``target_up``.

    Attributes:
        classes_ (np.ndarray): The sorted labels; for an open-set method also
            a last one, ``'unknown'`` or, among numbers, −1.
        result_ (dict): The contents of ``result.json``.

    Examples:
        >>> model = CloudAdapter().fit(cad, ['bolt', 'nut'], scans)
        >>> model.predict(scans[:2])
        array(['nut', 'bolt'], dtype='<U4')
    """

    def __init__(self, method: str | None = None, preset: str | None = None,
                 epochs: int | None = None, points: int | None = None,
                 seed: int | None = None, device: str | None = None,
                 work_dir: str | Path | None = None,
                 options: dict | None = None) -> None:
        self.method, self.preset, self.epochs = method, preset, epochs
        self.points, self.seed, self.device = points, seed, device
        self.work_dir, self.options = work_dir, options

    def fit(self, source_clouds: Clouds, labels: Iterable,
            target_clouds: Clouds) -> 'CloudAdapter':
        """Train on labelled clouds, for unlabelled ones of another kind.

        Args:
            source_clouds (Clouds): The labelled clouds.
            labels (Iterable): For each a name or number, or an array with one
                for each point, in which negative numbers are no label.
            target_clouds (Clouds): The clouds to adapt to.
        """
        source = _as_clouds(source_clouds, 'source_clouds')
        target = _as_clouds(target_clouds, 'target_clouds')
        classes, arrays = _encode(source, list(map(np.ravel, labels)))
        settings = self.get_params(deep=False)
        work_dir, options = settings.pop('work_dir'), settings.pop('options')
        if work_dir and Path(work_dir, 'clouds').exists():
            raise DataError(f'{work_dir} holds an earlier run. Give another '
                            'work_dir.')
        with tempfile.TemporaryDirectory() as scratch, cache_in(Path(scratch)):
            run = Path(work_dir or scratch)
            settings |= options or {}
            settings['cfg_options'] = dict(report=bool(work_dir)) | (
                settings.get('cfg_options') or {})
            self.result_ = adapt(_save(run / 'clouds/source', source, arrays),
                                 _save(run / 'clouds/target', target), run,
                                 **settings)
            self.model_file_ = (run / 'model.pth').read_bytes()
        self.__dict__.pop('_inferencer', None)
        names = self._inferencer.classes
        classes = classes[np.isin(classes.astype(str), names)]
        self._columns = list(map(names.index, classes.astype(str)))
        if len(names) > len(classes):
            self._columns.append(names.index(UNKNOWN))
            classes = np.append(classes, _no_class(classes))
        self.classes_ = classes
        return self

    def save(self, path: str | Path) -> None:
        """Write the ``model.pth`` that the commands take."""
        check_is_fitted(self)
        with output(Path(path), 'path') as partial:
            partial.write_bytes(self.model_file_)

    @cached_property
    def _inferencer(self) -> CloudInferencer:
        check_is_fitted(self)
        with tempfile.TemporaryDirectory() as scratch:
            (path := Path(scratch, 'model.pth')).write_bytes(self.model_file_)
            return CloudInferencer(path, self.device, unknown=False)

    def __getstate__(self) -> dict:
        return {key: value for key, value in super().__getstate__().items()
                if key != '_inferencer'}

    def _joined(self, arrays: list[np.ndarray]) -> Any:
        by_point = self._inferencer.task.labels_points
        return arrays if by_point else np.array(arrays)

    def predict_proba(self, clouds: Clouds) -> Any:
        """Give probabilities (clouds, C), in the order of ``classes_``."""
        answers = self._inferencer(_as_clouds(clouds, 'clouds'))['predictions']
        scores = (np.array([*x.values()]) if isinstance(x, dict) else x
                  for x in (answer['scores'] for answer in answers))
        return self._joined([x[..., self._columns] for x in scores])

    def predict(self, clouds: Clouds) -> Any:
        """Give each cloud's likeliest class."""
        return self._joined([self.classes_[scores.argmax(-1)]
                             for scores in self.predict_proba(clouds)])

    def transform(self, clouds: Clouds) -> np.ndarray:
        """Give each cloud's embedding, the global feature: (clouds, D)."""
        return self._inferencer.embed(_as_clouds(clouds, 'clouds'))

    def score(self, clouds: Clouds, labels: Iterable) -> float:
        """Give the share of clouds, or of labelled points, that are right."""
        truth, predicted = (np.concatenate(list(map(np.ravel, x)))
                            for x in (labels, self.predict(clouds)))
        counted = _labelled(truth, self._inferencer.task.labels_points)
        return float(np.mean(truth[counted] == predicted[counted]))


def _no_class(classes: np.ndarray) -> str | int:
    return -1 if classes.dtype.kind in 'iuf' else UNKNOWN


def _labelled(labels: np.ndarray, by_point: bool) -> np.ndarray:
    if by_point and labels.dtype.kind in 'if':
        return labels >= 0
    return labels == labels  # NaN is none


def _encode(clouds: Sequence[Cloud],
            labels: Sequence[np.ndarray]) -> tuple[np.ndarray, list[dict]]:
    """Give the sorted classes, and each cloud's labels as a file has them."""
    if len(labels) != len(clouds):
        raise DataError(f'There are {len(labels)} labels for {len(clouds)} '
                        'source clouds. Give one for each.')
    by_point = len(labels[0]) > 1
    for cloud, own in zip(clouds, labels, strict=True):
        if len(own) != (len(cloud) if by_point else 1):
            raise DataError(
                f'{cloud.id} has {len(cloud)} points and {len(own)} labels. '
                'Give one label for each cloud, or one for each point.')
    every = np.concatenate(labels)
    classes = np.unique(every[_labelled(every, by_point)])
    return classes, [
        dict(classes=classes.astype(str), label=np.where(
            _labelled(own, by_point), np.searchsorted(classes, own), -1))
        for own in labels]
