"""The model that labels scenes of any size."""
from collections.abc import Iterator

import numpy as np
import torch
from mmdet3d.registry import MODELS
from mmengine.structures import BaseDataElement

from ..datasets.cloud import Cloud
from ..datasets.scenes import (
    SCENE_FIELDS,
    STEP,
    Region,
    region_rows,
    thinned,
    with_fields,
)
from ..ops.terrain import blocks
from ..tasks import SCENES
from .task_model import TaskModel


@MODELS.register_module()
class SceneSegmentor(TaskModel):
    """Names each point of a scene, from overlapping blocks of its cells.

    Blocks share their voxels and have a margin, so no seam shows.
    """

    task, widths = SCENES, SCENE_FIELDS
    #: The most cells of a block's own, and the cells that its margin is wide.
    block, margin = 2**17, 20

    @torch.no_grad()
    def cell_logits(self, region: Region, grid: float) -> torch.Tensor:
        """Give logits (m, C) for a region's own cells, and 0 for others."""
        cells, step = region.cells, STEP * grid
        inputs = np.hstack([
            cells.xyz, *with_fields(cells, list(self.fields)).values()])
        logits = torch.zeros(len(cells), self.head.fc.out_features)
        for rows, own in blocks(cells.xyz, self.block, grid, self.margin,
                                region.own):
            block = inputs.take(rows, 0)
            block[:, :3] -= (block[0, :3] / step).round() * step
            found = self(torch.from_numpy(block)[None].to(
                self.data_preprocessor.device))[0].float().cpu()
            logits[rows[own]] = found[own]
        return logits

    def point_scores(self, scene: Cloud, grid: float, temperature: float = 1.0
                     ) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Yield for each region its points' rows, their cells, and the cells'
        probabilities."""
        for rows, own in region_rows(scene, grid):
            region = thinned(scene, grid, rows, own)
            scores = (self.cell_logits(region, grid) / temperature).softmax(1)
            yield rows[own], region.owners[own], scores.numpy()

    def label(self, scene: Cloud, grid: float, temperature: float = 1.0,
              scores: bool = False) -> dict[str, np.ndarray]:
        """Give every row of a scene ``labels``, ``confidences`` and, if asked,
        ``scores``. A row that is no point has −1 and 0."""
        answer: dict = dict(labels=np.full(len(scene), -1, np.int16),
                            confidences=np.zeros(len(scene), np.float32))
        if scores:
            answer['scores'] = np.zeros(
                (len(scene), self.head.fc.out_features), np.float32)
        for rows, owners, found in self.point_scores(scene, grid, temperature):
            for name, values in zip(answer, (found.argmax(1), found.max(1),
                                             found), strict=False):
                answer[name][rows] = values[owners]
        return answer

    def test_step(self, data: dict) -> list[BaseDataElement]:
        """Label the whole files of a ``SceneDataset``, or any block."""
        if 'inputs' in data:
            return super().test_step(data)
        files = data['data_samples']
        for file in files:
            file.pred_label = np.concatenate([
                self.label(scene, file.grid)['labels']
                for scene in file.pop('scenes')])
        return files

    val_step = test_step
