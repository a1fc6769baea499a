"""Predict with a model file."""
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from mmdet3d.registry import INFERENCERS
from mmengine.device import get_device

from ..datasets.domain import describe_problems
from ..datasets.folders import list_files
from ..datasets.preprocess import UNITS, UP_AXES, model_input, valid_rows
from ..datasets.readers import read_file
from ..datasets.store import fast_farthest_rows
from ..engine import load_model
from ..errors import DataError, MMDASError
from .table import rows_for

Input = str | Path | np.ndarray | torch.Tensor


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
        self.device = device or get_device()
        self.model.to(self.device)
        self.classes: list[str] = meta['dataset_meta']['classes']
        self.segments = meta['model']['type'] == 'PartSegmentor'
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
        """Predict files, folders, or arrays of shape (n, 3) or (H, W, 3).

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

    def stream(self, inputs: Input | Sequence[Input], problems: list[str],
               min_confidence: float = 0.0) -> Iterator[dict]:
        """Yield predictions one by one, adding to ``problems`` on the way."""
        if not 0 <= min_confidence <= 1:
            raise MMDASError(
                f'min_confidence={min_confidence} must be from 0 to 1.')
        for name, points in self._clouds(inputs, problems):
            try:
                cloud = model_input(points, self.settings, fast_farthest_rows)
            except ValueError as error:
                problems.append(f'{name}: {error}.')
                continue
            with torch.no_grad():
                batch = torch.from_numpy(cloud.points)[None].to(self.device)
                scores = self.model(batch)[0].softmax(-1).cpu().numpy()
            if self.segments:
                yield dict(file=name, **_spread(points, cloud.rows, scores,
                                                min_confidence))
                continue
            (_, label, confidence), = rows_for(name, scores, self.classes,
                                               min_confidence)
            yield dict(file=name, label=label, confidence=confidence,
                       scores=dict(zip(self.classes, scores.tolist(),
                                       strict=True)))

    def _clouds(self, inputs: Input | Sequence[Input],
                problems: list[str]) -> Iterator[tuple[str, np.ndarray]]:
        items = [inputs] if isinstance(inputs, Input) else inputs
        for number, item in enumerate(items):
            if not isinstance(item, str | Path):
                yield f'array {number}', np.asarray(
                    item.detach().cpu() if isinstance(item, torch.Tensor) else
                    item)
                continue
            for path in list_files([Path(item)]):
                try:
                    contents = read_file(path, self.settings['bin_columns'])
                except DataError as error:
                    problems.append(str(error))
                    continue
                for row, points in enumerate(contents.clouds):
                    yield (f'{path}[{row}]' if contents.collection else
                           str(path)), points


def _spread(points: np.ndarray, sampled: np.ndarray, scores: np.ndarray,
            min_confidence: float) -> dict:
    """Give each input row the answer of the nearest sampled point."""
    from scipy.spatial import KDTree

    points = points.reshape(-1, points.shape[-1])[:, :3]
    rows = valid_rows(points)
    nearest = KDTree(points[sampled]).query(points[rows])[1]
    labels, confidences = np.full(len(points), -1), np.zeros(len(points))
    labels[rows] = scores.argmax(1)[nearest]
    confidences[rows] = scores.max(1)[nearest]
    labels[confidences < min_confidence] = -1
    return dict(points=points, labels=labels, confidences=confidences)
