"""Predict with a model file."""
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from mmdet3d.registry import INFERENCERS

from ..datasets import Cloud
from ..datasets.domain import describe_problems
from ..datasets.mismatch import MismatchCheck
from ..datasets.preprocess import (
    UNITS,
    UP_AXES,
    Prepared,
    as_rows,
    model_input,
    valid_rows,
)
from ..datasets.sampling import fast_farthest_rows
from ..datasets.scenes import as_scene
from ..engine.device import choose_device
from ..engine.model_file import load_gauged
from ..errors import DataError, MMDASError
from ..planning.scenes import check_scene, is_scene, is_surveyed
from ..tasks.base import UNKNOWN
from ..tasks.tabletops import TabletopTask
from .inputs import Input, clouds_of

T = TypeVar('T')


def check_confidence(least: float) -> None:
    """Refuse a ``min_confidence`` that is no probability."""
    if not 0 <= least <= 1:
        raise MMDASError(f'min_confidence={least} must be from 0 to 1.')


def _stated(cloud: Cloud) -> dict:
    return dict(unit=cloud.unit) if cloud.unit else {}


@INFERENCERS.register_module()
class CloudInferencer:
    """Label clouds with a trained model, preparing them as its training did.

    Each cloud is computed on its own, so its answer is the same to the last
    bit whatever else is in the call.

    Args:
        model (str | Path): A ``model.pth``, or a training checkpoint.
        device (str, optional): By default a GPU, if there is one.
        up (str, optional): The inputs' up axis; by default the target's.
        unit (str, optional): Their unit of length, for a model that keeps
            sizes; by default the target's.
        bin_columns (int, optional): Values per point in ``.bin`` files.
        unknown (bool): Answer ``'unknown'`` for an input unlike all that
            training saw. If False, it gets the likeliest class.
        split (bool): Take each input as several objects on a plane.

    Examples:
        >>> inferencer = CloudInferencer('model.pth')
        >>> inferencer('scan.ply')['predictions'][0]['label']
        'chair'
    """

    def __init__(self,
                 model: str | Path,
                 device: str | None = None,
                 up: str | None = None,
                 unit: str | None = None,
                 bin_columns: int | None = None,
                 unknown: bool = True,
                 split: bool = False) -> None:
        self.path = Path(model)
        self._gauged, meta = load_gauged(model)
        self.temperature = self._gauged.temperature
        self.device = choose_device(device)
        self.model = self._gauged.to(self.device).model
        self.classes: list[str] = meta['dataset_meta']['classes']
        self.open_set: bool = meta['dataset_meta']['open_set']
        self.unknown, self.split = unknown, split
        self.task = TabletopTask() if split else self.model.task
        if split and self.model.task.labels_points:
            raise MMDASError(f'--split names whole objects, and {model} '
                             'labels points. Leave it out.')
        if up not in (None, *UP_AXES) or unit not in (None, *UNITS):
            raise MMDASError(f'up={up!r} must be one of {list(UP_AXES)}, and '
                             f'unit={unit!r} one of {list(UNITS)}.')
        given = dict(up=up, unit=unit, bin_columns=bin_columns)
        self.settings = meta['dataset_meta']['preprocessing'] | {
            key: value for key, value in given.items() if value is not None
        }

    def __call__(self,
                 inputs: Input | Sequence[Input],
                 min_confidence: float = 0.0,
                 skip_bad: bool = False) -> dict:
        """Predict files, folders, arrays (n, 3) or (H, W, 3), or a ``Cloud``.

        Args:
            inputs: One of these, or a list of them.
            min_confidence (float): Below it, the label is ``'uncertain'``.
            skip_bad (bool): List unusable inputs under ``problems`` instead
                of raising one error for them all.

        Returns:
            dict: ``predictions``, one dict per cloud, ``problems``, and
            ``warnings`` of a wrong up axis or unit, which are also issued. A
            classifier gives ``file``, ``label``, ``confidence`` and
            ``scores`` by class name. A segmentor gives ``file`` and, for
            every input row, ``points``, ``labels`` (indices into
            :attr:`classes`, or −1) and ``confidences``. With ``split``, each
            has ``file`` and ``objects``: a classifier's answers, with their
            ``position`` and ``rows`` in the input.
        """
        problems: list[str] = []
        check = self.mismatch_check()
        predictions = list(
            self.stream(inputs, problems, min_confidence, check))
        if problems and not skip_bad:
            raise DataError(describe_problems(problems))
        for warning in (found := check.warnings()):
            warnings.warn(warning, stacklevel=2)
        return dict(predictions=predictions, problems=problems, warnings=found)

    def mismatch_check(self) -> MismatchCheck:
        """Start a check of up axis and unit, for :meth:`stream` to feed."""
        return MismatchCheck(self._gauged.about(self.settings), self.scores,
                             fast_farthest_rows)

    def stream(self, inputs: Input | Sequence[Input], problems: list[str],
               min_confidence: float = 0.0,
               check: MismatchCheck | None = None) -> Iterator[dict]:
        """Yield predictions one by one, adding to ``problems`` on the way."""
        check_confidence(min_confidence)
        predict = (self._scene if self.task.tiled else
                   self._tabletop if self.split else self._answer)
        return self._each(inputs, problems, lambda cloud: dict(
            file=cloud.id) | predict(cloud, min_confidence, check))

    @torch.no_grad()
    def embed(self, inputs: Input | Sequence[Input]) -> np.ndarray:
        """Give the global feature of each cloud, shape (clouds, D)."""
        if self.task.tiled:
            raise MMDASError('A model of scenes has no feature for a whole '
                             'cloud. Call it to label the points.')
        problems: list[str] = []
        features = [
            self.model.predict(torch.from_numpy(sample.points)[None].to(
                self.device))[0].pred_feat.float().cpu().numpy()
            for sample in self._each(inputs, problems, self._prepared)]
        if problems:
            raise DataError(describe_problems(problems))
        return np.array(features)

    def _each(self, inputs: Input | Sequence[Input], problems: list[str],
              function: Callable[[Cloud], T]) -> Iterator[T]:
        for cloud in clouds_of(inputs, self.settings['bin_columns'], problems):
            try:
                result = function(cloud)
            except ValueError as error:
                problems.append(f'{cloud.id}: {error}.')
            else:
                yield result

    def _prepared(self, cloud: Cloud) -> Prepared:
        return model_input(cloud.xyz, self.settings | _stated(cloud),
                           fast_farthest_rows, cloud.fields)

    @torch.no_grad()
    def scores(self, points: np.ndarray) -> np.ndarray:
        """Give what the export does for one prepared cloud (N, 3 + F), or
        for a batch of them."""
        if points.ndim == 2:
            return self.scores(points[None])[0]
        batch = torch.from_numpy(points).to(self.device)
        return self._gauged(batch).cpu().numpy()

    def _answer(self, cloud: Cloud, min_confidence: float,
                check: MismatchCheck | None) -> dict:
        sample = self._prepared(cloud)
        scores = self.scores(sample.points)
        if self.unknown and not self.split:
            self._refuse_scene(cloud, sample.radius, scores)
        if check:
            check.see(cloud.xyz, scores, cloud.fields, _stated(cloud))
        if not self.unknown:
            scores = scores[..., :len(self.classes)]
            scores = scores / scores.sum(-1, keepdims=True)
        xyz = as_rows(cloud.xyz)
        valid = valid_rows(xyz) if self.task.labels_points else sample.rows
        return self.task.answer(xyz, valid, sample.rows, scores, self.classes,
                                min_confidence)

    def _refuse_scene(self, cloud: Cloud, radius: float,
                      scores: np.ndarray) -> None:
        """Raise for a scene, unless training saw clouds like it."""
        gauged, unit = self._gauged, cloud.unit or self.settings['unit']
        small = radius < 3 * gauged.radius
        if is_surveyed(cloud.id):
            familiar, up = small and gauged.surveyed, 'z'
        else:
            up = self.settings['up']
            familiar = small or bool(gauged.memories) and scores[
                ..., gauged.outputs.index(UNKNOWN)].mean() < 0.5
        if not familiar and is_scene(cloud, up, unit):
            raise ValueError(
                'it looks like a scene, and this model names single objects '
                'or their parts. Train one on labelled scenes, cut a table '
                'into objects with --split, or go on with --no-unknown')

    def label_scene(self, scene: Cloud, min_confidence: float = 0.0,
                    scores: bool = False) -> dict:
        """Label a cloud from ``read_scenes`` or ``as_scene``."""
        check_scene(scene, self.settings['grid'])
        answer = self.model.label(scene, self.settings['grid'],  # type: ignore
                                  self.temperature, scores)
        answer['labels'][answer['confidences'] < min_confidence] = -1
        return dict(answer, file=scene.id)

    def _scene(self, cloud: Cloud, min_confidence: float,
               check: MismatchCheck | None) -> dict:
        scene = as_scene(cloud, *map(self.settings.get,
                                     ('grid', 'up', 'unit')))
        return dict(self.label_scene(scene, min_confidence, scores=True),
                    points=as_rows(cloud.xyz), unknown=False)

    def _tabletop(self, cloud: Cloud, min_confidence: float,
                  check: MismatchCheck | None) -> dict:
        from ..datasets.tabletop import split_tabletop

        cloud = replace(cloud, xyz=as_rows(cloud.xyz))
        valid, objects = valid_rows(cloud.xyz), []
        for own, rim in split_tabletop(cloud.xyz[valid]):
            # A model that removes the table itself does so as in training.
            rows = np.r_[own, rim] if self.settings.get('plane') else own
            objects.append(dict(
                self._answer(cloud.take(valid[rows]), min_confidence, check),
                position=cloud.xyz[valid[own]].mean(0, float).tolist(),
                rows=valid[own]))
        return dict(objects=objects)
