"""Predict with a model file."""
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from mmdet3d.registry import INFERENCERS

from ..datasets import Cloud
from ..datasets.domain import describe_problems
from ..datasets.preprocess import (
    UNITS,
    UP_AXES,
    Prepared,
    model_input,
    valid_rows,
)
from ..datasets.sampling import fast_farthest_rows
from ..engine import load_model
from ..engine.device import choose_device
from ..errors import DataError, MMDASError
from .inputs import Input, clouds_of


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
                 bin_columns: int | None = None) -> None:
        self.model, meta = load_model(model)
        self.device = choose_device(device)
        self.model.to(self.device)
        self.classes: list[str] = meta['dataset_meta']['classes']
        self.task = self.model.task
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
            dict: ``predictions``, one dict per cloud, and ``problems``. A
            classifier gives ``file``, ``label``, ``confidence`` and
            ``scores`` by class name. A segmentor gives ``file`` and, for
            every input row, ``points``, ``labels`` (indices into
            :attr:`classes`, or −1) and ``confidences``.
        """
        problems: list[str] = []
        predictions = list(self.stream(inputs, problems, min_confidence))
        if problems and not skip_bad:
            raise DataError(describe_problems(problems))
        return dict(predictions=predictions, problems=problems)

    @torch.no_grad()
    def embed(self, inputs: Input | Sequence[Input]) -> np.ndarray:
        """Give the global feature of each cloud, shape (clouds, D)."""
        problems: list[str] = []
        features = [
            self.model.predict(torch.from_numpy(sample.points)[None].to(
                self.device))[0].pred_feat.float().cpu().numpy()
            for _, sample in self._samples(inputs, problems)]
        if problems:
            raise DataError(describe_problems(problems))
        return np.array(features)

    def _samples(self, inputs: Input | Sequence[Input],
                 problems: list[str]) -> Iterator[tuple[Cloud, Prepared]]:
        for cloud in clouds_of(inputs, self.settings['bin_columns'], problems):
            stated = dict(unit=cloud.unit) if cloud.unit else {}
            try:
                sample = model_input(cloud.xyz, self.settings | stated,
                                     fast_farthest_rows, cloud.fields)
            except ValueError as error:
                problems.append(f'{cloud.id}: {error}.')
            else:
                yield cloud, sample

    def stream(self, inputs: Input | Sequence[Input], problems: list[str],
               min_confidence: float = 0.0) -> Iterator[dict]:
        """Yield predictions one by one, adding to ``problems`` on the way."""
        if not 0 <= min_confidence <= 1:
            raise MMDASError(
                f'min_confidence={min_confidence} must be from 0 to 1.')
        for cloud, sample in self._samples(inputs, problems):
            with torch.no_grad():
                batch = torch.from_numpy(sample.points)[None].to(self.device)
                scores = self.model(batch)[0].softmax(-1).cpu().numpy()
            xyz = cloud.xyz.reshape(-1, cloud.xyz.shape[-1])[:, :3]
            yield dict(file=cloud.id, **self.task.answer(
                xyz, valid_rows(xyz), sample.rows, scores, self.classes,
                min_confidence))
