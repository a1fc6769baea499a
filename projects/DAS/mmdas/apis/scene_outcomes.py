"""What a finished model makes of the target's scenes, point by point."""
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..datasets import Cloud, SceneDataset
from ..engine.ranks import shared_out
from ..tasks import SCENES
from ..tasks.base import Row
from ..visualization.scenes import TileViews, tile_views
from .outcomes import calibration
from .verdict import Change

_PICTURED = 12  # The most files that the report shows.
_SAMPLED = 2**19  # The points that stand for all, in less exact figures.


@dataclass
class _Summary:
    """What is kept of a file: for each model a confusion matrix, and a sample
    of the points' truth, confidence and each model's answer."""
    rows: list[Row] = field(default_factory=list)
    matrices: list[np.ndarray] = field(default_factory=list)
    samples: list[np.ndarray] = field(default_factory=list)
    views: TileViews | None = None


class SceneOutcome:
    """As ``CloudOutcome``, with the ranks sharing the files.

    Attributes:
        views (list[TileViews]): Pictures of some of the files.
    """

    def __init__(self, model: Any, earlier: Any, target: SceneDataset,
                 temperature: float) -> None:
        self.classes, self.temperature = target.classes, temperature
        self.grid = target.domain.preprocessing['grid']
        self._models = [model, *filter(None, [earlier])]
        files: list = [(target, i, True) for i in range(len(target))]
        files += [(rest, i, False) for rest, indices in target.other_splits()
                  for i in indices]
        self._size = _SAMPLED // len(target) + 1
        self._every = shared_out(lambda x: self._summary(*x), files,
                                 'Predicting')
        scored = self._every[:len(target)]
        self._matrices = np.array([np.sum(x.matrices, 0) for x in scored])
        self._truth, self._confidences, *self._answers = np.concatenate(
            [sample for x in scored for sample in x.samples], axis=1)
        self.answers = self._answers[0].astype(int)
        self.views = [x.views for x in scored if x.views]

    def _summary(self, dataset: SceneDataset, index: int,
                 scored: bool) -> _Summary:
        summary, name = _Summary(), dataset.cloud_name(index)
        for scene, truth in dataset.scenes(index):
            first = self._models[0].label(scene, self.grid, self.temperature)
            summary.rows += SCENES.rows(dict(first, file=name), self.classes)
            if scored:
                self._score(summary, scene, truth, first, name,
                            not index % -(-len(dataset) // _PICTURED))
        return summary

    def _score(self, summary: _Summary, scene: Cloud, truth: np.ndarray,
               first: dict, name: str, pictured: bool) -> None:
        answers = [first['labels'], *(model.label(scene, self.grid)['labels']
                                      for model in self._models[1:])]
        summary.matrices.append(np.array([
            SCENES.tally(truth, x, self.classes) for x in answers]))
        some = slice(None, None, len(scene) // self._size + 1)
        sample = np.array([x[some]
                           for x in (truth, first['confidences'], *answers)])
        summary.samples.append(sample[:, sample[2] >= 0])
        if pictured and not summary.views:
            summary.views = tile_views(name, scene.xyz, self.grid, truth,
                                       answers, first['confidences'])

    def _total(self, matrices: Any) -> dict:
        return SCENES.total(matrices, self.classes)

    def scores(self) -> list[dict]:
        """Score the final model and any earlier one."""
        return list(map(self._total, self._matrices.swapaxes(0, 1)))

    def entries(self) -> dict:
        """Give its part of ``result.json``."""
        after, *before = self.scores()
        return dict(after,
                    metrics_before=before[0]['metrics'] if before else None,
                    confidence=100 * float(self._confidences.mean()),
                    calibration_error=calibration(self._confidences,
                                                  self.answers, self._truth))

    def change(self) -> Change | None:
        """Compare the two models file by file."""
        if len(self._models) < 2:
            return None

        def gain(files: np.ndarray) -> float:
            after, before = (self._total(x)['metrics']['miou']
                             for x in files.swapaxes(0, 1))
            return after - before

        known = self._matrices[self._matrices.any((1, 2, 3))]
        return Change('points', float(np.not_equal(*self._answers).mean()),
                      np.array([gain(x[None]) for x in known]), 'mean IoU',
                      gain(known) if len(known) else None)

    def rows(self, classes: list[str]) -> Iterator[Row]:
        """Yield the lines of ``predictions.csv``."""
        return (row for summary in self._every for row in summary.rows)
