"""The models: one for each task, over a shared base."""
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any

import torch
from mmdet3d.registry import MODELS
from mmengine.model import BaseModel
from mmengine.structures import BaseDataElement
from torch import Tensor, nn

from .. import ops
from ..datasets.preprocess import FIELDS
from ..errors import MMDASError
from ..tasks import OBJECTS, PARTS, Task
from .backbones import measure
from .build import build_part, part_class
from .features import global_feature
from .layers import unrecorded_statistics
from .objectives import Objective
from .replay import Replay
from .view import View


class TaskModel(BaseModel):
    """A backbone and a task head, trained by named objectives.

    A training batch has a ``View`` for each stream. A test batch has one, and
    a list of samples, as in mmdet3d.

    Args:
        backbone (dict): Config of the backbone.
        head (dict): Config of the task head.
        neck (dict, optional): Config of a ``DAPSNeck``.
        objectives (dict, optional): Configs of the objectives, by name. Until
            :meth:`set_objectives` is called, all have weight 1.
        align (dict, optional): Config of a step that turns each ``View`` to
            axes of its own before the backbone, such as ``YawAlignment``.
        measures (dict, optional): Config of ``ShapeMeasures``, which join
            the global feature. The backbone then sees the unit ball.
        fields (Sequence[str]): What the backbone gets beside coordinates:
            any of ``'colour'``, ``'intensity'`` and ``'normals'``.
        data_preprocessor (dict, optional): Config of the preprocessor.
        train_cfg (dict, optional): Unused; ``init_model`` passes it.
        init_cfg (dict, optional): How to initialise the weights.
    """

    task: Task
    #: The fields that it can take, with their widths.
    widths = FIELDS

    def __init__(self,
                 backbone: dict,
                 head: dict,
                 neck: dict | None = None,
                 objectives: dict[str, dict] | None = None,
                 align: dict | None = None,
                 fields: Sequence[str] = (),
                 data_preprocessor: dict | None = None,
                 train_cfg: dict | None = None,
                 init_cfg: dict | None = None,
                 measures: dict | None = None) -> None:
        preprocessor = data_preprocessor or dict(type='CloudPreprocessor')
        super().__init__(build_part(preprocessor, {}), init_cfg)
        self.align = build_part(align, {}) if align else None
        self.fields = {name: self.widths[name] for name in fields}
        extra = sum(self.fields.values())
        self.backbone = build_part(
            backbone, dict(in_channels=3 + extra, field_channels=extra))
        sizes = measure(self.backbone, 3 + extra)
        self.measures = build_part(measures, sizes) if measures else None
        if self.measures:
            width = sizes['global_channels'] + self.measures.out_channels
            sizes.update(global_channels=width, in_channels=width)
        self.head = build_part(head, sizes)
        self.neck = build_part(neck, sizes) if neck else None
        self.objectives: Any = nn.ModuleDict()
        # Sorted, because MMEngine sorts the keys of a config that it saves.
        for name, cfg in sorted((objectives or {}).items()):
            if not cfg:
                continue
            needed = getattr(part_class(cfg), 'needs_width', None)
            if needed and needed not in sizes:
                raise MMDASError(
                    f'The objective {name} ({cfg["type"]}) needs a backbone '
                    f'with `{needed}`, and {backbone["type"]} has none here. '
                    'Choose another backbone or method.')
            self.objectives[name] = build_part(dict(cfg, sizes=sizes), {})
        self.weights = dict.fromkeys(self.objectives, 1.0)
        self.sampling = self.neck is not None
        #: The one stream that updates batch norms' statistics; None is all.
        self.statistics: str | None = None
        #: The finished share of the current stage, from 0 to 1.
        self.progress = 0.0
        #: A factor on every objective's weight.
        self.loss_scale = 1.0
        #: Set by the runner on a GPU, to train through CUDA graphs.
        self.replay: Replay | None = None

    def set_objectives(self, weights: dict[str, float],
                       sampling: bool) -> set[str]:
        """Choose what training runs.

        Args:
            weights (dict[str, float]): Each objective's weight. One that is
                missing or 0 is not computed.
            sampling (bool): Whether the neck samples points.

        Returns:
            set[str]: The streams that a batch must hold.
        """
        if unknown := sorted(set(weights) - set(self.objectives)):
            raise MMDASError(f'A stage weights {unknown}, but the objectives '
                             f'of the model are {list(self.objectives)}.')
        self.weights = {name: w for name, w in sorted(weights.items()) if w}
        self.sampling = sampling and self.neck is not None
        return {s for o in self._active().values() for s in o.streams}

    def _active(self) -> dict[str, Objective]:
        return {name: self.objectives[name] for name in self.weights}

    def _recording(self, streams: Sequence[str]) -> AbstractContextManager:
        """Keep other streams than the chosen one out of the statistics."""
        if self.statistics in (None, *streams):
            return nullcontext()
        return unrecorded_statistics(self)

    def as_view(self, inputs: Tensor) -> View:
        """Split ``View.inputs`` (B, N, 3 + F) into points and fields."""
        points, *values = (inputs.split([3, *self.fields.values()], -1)
                           if self.fields else [inputs])
        return View(points, fields=dict(zip(self.fields, values, strict=True)))

    def extract_feat(self, clouds: View | Tensor) -> dict:
        """Run the backbone on a view, or on its ``inputs``."""
        if isinstance(clouds, Tensor):
            clouds = self.as_view(clouds)
        view = self.align(clouds) if self.align else clouds
        if not self.measures:
            return self.backbone(view.inputs)
        centre, radius = ops.centre_and_radius(view.points)
        unit = (view.points - centre) / radius
        feats = self.backbone(replace(view, points=unit).inputs)
        measured = self.measures(unit, centre, radius)
        return dict(feats, global_feat=torch.cat(
            [global_feature(feats), measured], dim=1))

    def _passes(self, views: dict[str, View],
                objectives: Sequence[Objective]) -> Iterator[dict[str, View]]:
        """Run the backbone, and again on the points that the neck keeps."""
        corruption = objectives[0].corruption
        if getattr(corruption, 'joins_streams', False):
            views = objectives[0].corruption(views)  # type: ignore[misc]
        elif corruption:
            views = {name: corruption(view) for name, view in views.items()}
        projected = {
            stream for o in objectives if o.uses_projections
            for stream in o.streams
        }
        neck = self.neck
        stages = neck.num_stages if (neck and self.sampling
                                     and not corruption) else 0
        for stage in range(stages + 1):
            if neck and stage:
                views = {
                    name: view.keep(neck.select(view.feats)['kept_indices'])
                    for name, view in views.items()
                }
            for name, view in views.items():
                with self._recording([name]):
                    view.feats = self.extract_feat(view)
                if neck and name in projected:
                    view.feats = neck.project(view.feats)
            yield views

    def loss(self, inputs: dict[str, View]) -> dict[str, Tensor]:
        """Compute ``loss_<name>`` for each objective, summed over passes."""
        groups: dict[str, dict[str, Objective]] = defaultdict(dict)
        for name, objective in self._active().items():
            # A selector's stream is absent when nothing was selected.
            if inputs.keys() >= set(objective.streams):
                groups[objective.pass_key][name] = objective
        losses: dict[str, Tensor] = {}
        for group in groups.values():
            streams = sorted({s for o in group.values() for s in o.streams})
            clean = {s: replace(inputs[s]) for s in streams}
            for views in self._passes(clean, list(group.values())):
                for name, objective in group.items():
                    with self._recording(objective.streams):
                        loss = objective(self, [
                            views[s] for s in objective.streams if s in views])
                    key, weight = f'loss_{name}', self.weights[name]
                    losses[key] = (losses.get(key, 0) +
                                   self.loss_scale * weight * loss)
        return losses

    def predict(
        self,
        inputs: View | Tensor,
        data_samples: list[BaseDataElement] | None = None
    ) -> list[BaseDataElement]:
        """Give each sample ``pred_label``, ``pred_score`` and the global
        feature ``pred_feat``, from one pass over the whole cloud."""
        feats = self.extract_feat(inputs)
        logits = self.head(feats).float()
        samples = data_samples or [BaseDataElement() for _ in logits]
        for sample, label, scores, feature in zip(
                samples, logits.argmax(-1).view(len(logits), -1),
                logits.softmax(-1), global_feature(feats), strict=True):
            sample.set_data(
                dict(pred_label=label, pred_score=scores, pred_feat=feature))
        return samples

    def forward(self, inputs: Any, data_samples: list | None = None,
                mode: str = 'tensor') -> dict | list | Tensor:
        """Give logits, losses or samples, as MMEngine's ``mode`` asks."""
        if mode == 'loss':
            return (self.replay(self, inputs) if self.replay else
                    self.loss(inputs))
        if mode == 'predict':
            return self.predict(inputs, data_samples)
        return self.head(self.extract_feat(inputs))


@MODELS.register_module()
class CloudClassifier(TaskModel):
    """Names each cloud: ``pred_label`` is (1,) and ``pred_score`` (C,), as in
    mmpretrain."""

    task = OBJECTS


@MODELS.register_module()
class PartSegmentor(TaskModel):
    """Names each point: ``pred_label`` is (N,) and ``pred_score`` (N, C)."""

    task = PARTS
