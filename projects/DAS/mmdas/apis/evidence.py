"""What a finished model makes of some source and target clouds."""
from dataclasses import dataclass

import numpy as np
import torch
from mmengine.dataset import pseudo_collate
from torch import Tensor

from ..datasets import DomainDataset
from ..datasets.draws import Draws
from ..datasets.sampling import fixed_sample
from ..models import TaskModel, View
from ..models.features import global_feature

_TARGET_CLOUDS, _SOURCE_CLOUDS, _SOURCE_PER_CLASS = 500, 600, 10
_SEGMENTED_CLOUDS = 100


@dataclass
class Sample:
    """Some clouds as the network takes them, and its output.

    Attributes:
        inputs (Tensor): Shape (n, N, 3 + F).
        logits (Tensor): Shape (n, C) or (n, N, C).
        features (Tensor): Shape (n, D).
        labels (Tensor, optional): Only for the source.
    """
    inputs: Tensor
    logits: Tensor
    features: Tensor
    labels: Tensor | None = None

    def __len__(self) -> int:
        return len(self.inputs)

    @property
    def points(self) -> Tensor:
        """The coordinates, shape (n, N, 3)."""
        return self.inputs[..., :3]

    @property
    def answers(self) -> Tensor:
        """The predicted classes."""
        return self.logits.argmax(-1)

    @property
    def truth(self) -> np.ndarray:
        """The source's labels, with −1 for none."""
        assert self.labels is not None
        return self.labels.numpy()

    @property
    def scores(self) -> np.ndarray:
        """The network's own probabilities."""
        return self.logits.softmax(-1).numpy()

    def under(self, model: TaskModel) -> 'Sample':
        """Give the same clouds to another model."""
        return _run(model, self.inputs, self.labels)


@torch.no_grad()
def _run(model: TaskModel, inputs: Tensor,
         labels: Tensor | None = None) -> Sample:
    training, outputs = model.training, []
    model.eval()
    for batch in inputs.split(32):
        feats = model.extract_feat(batch.to(model.data_preprocessor.device))
        outputs.append((model.head(feats), global_feature(feats)))
    model.train(training)
    logits, features = (torch.cat(x).float().cpu()
                        for x in zip(*outputs, strict=True))
    return Sample(inputs, logits, features, labels)


def _stacked(model: TaskModel, clouds: list[dict]) -> View:
    return model.data_preprocessor.view(pseudo_collate(clouds))


def _chosen(model: TaskModel, dataset: DomainDataset) -> np.ndarray:
    return fixed_sample(len(dataset), _SEGMENTED_CLOUDS
                        if model.task.labels_points else _TARGET_CLOUDS)


def _target_sample(model: TaskModel, dataset: DomainDataset) -> Sample:
    """Predict some of a target's clouds, without reading a label."""
    clouds = list(map(dataset.inputs, _chosen(model, dataset)))
    return _run(model, _stacked(model, clouds).inputs.cpu())


def _disturbed_sample(model: TaskModel, dataset: DomainDataset) -> Sample:
    """The same clouds, augmented with a fixed seed, and sampled afresh
    unless their points are to be compared."""
    clouds = [dataset.inputs(i) if model.task.labels_points else
              dataset.draw(i, i)[0] for i in _chosen(model, dataset)]
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        view = model.data_preprocessor.augment(
            model.as_view(_stacked(model, clouds).inputs.cpu()))
    return _run(model, view.inputs)


def _source_sample(model: TaskModel, datasets: list[DomainDataset]) -> Sample:
    """Predict new draws from a source, as many of each class."""
    draws = Draws(datasets, _SEGMENTED_CLOUDS if model.task.labels_points else
                  _SOURCE_CLOUDS, _SOURCE_PER_CLASS)
    clouds = list(map(draws.inputs, range(len(draws))))
    return _run(model, _stacked(model, clouds).inputs.cpu(),
                torch.from_numpy(draws.labels))


@dataclass
class Evidence:
    """All that is known of a model without the target's labels.

    Attributes:
        target (Sample): Some of the target's training clouds.
        disturbed (Sample): Those clouds as training would show them.
        source (Sample, optional): Draws from the source.
        unadapted (tuple, optional): ``target`` and ``source`` under a
            classifier before self-training, which makes it sure of the target
            whatever the truth.
    """
    target: Sample
    disturbed: Sample
    source: Sample | None
    unadapted: tuple[Sample, Sample] | None = None


def gather(model: TaskModel, earlier: TaskModel | None, target: DomainDataset,
           source: list[DomainDataset]) -> Evidence:
    """Run a model, which has its training's augmentations, and any earlier
    one, on a bounded number of clouds."""
    found = Evidence(_target_sample(model, target),
                     _disturbed_sample(model, target),
                     _source_sample(model, source) if source else None)
    if earlier and found.source and not model.task.labels_points:
        found.unadapted = (found.target.under(earlier),
                           found.source.under(earlier))
    return found
