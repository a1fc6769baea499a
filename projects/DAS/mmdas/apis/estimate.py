"""Estimate a model's accuracy on the target, without the target's labels."""
import numpy as np
import torch
from mmengine.dataset import pseudo_collate

from ..datasets import DomainDataset
from ..datasets.sampling import fixed_sample
from ..engine.prediction import Predictions, predict_dataset
from ..evaluation import label_free
from ..models import TaskModel

# Neighbours agree more often among more clouds, so the number is fixed.
_CLOUDS_PER_CLASS, _FEWEST_PER_CLASS = 50, 10
_SOURCE_CLOUDS = 100


@torch.no_grad()
def _answers_when_augmented(model: TaskModel, dataset: DomainDataset,
                            indices: np.ndarray) -> np.ndarray:
    """Predict clouds after training's augmentation, with a fixed seed."""
    preprocessor, training = model.data_preprocessor, model.training
    model.eval()
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        answers = torch.cat([
            model(preprocessor.augment(preprocessor.view(pseudo_collate(
                [dataset.inputs(i) for i in indices[first:first + 32]])))
                  ).argmax(-1) for first in range(0, len(indices), 32)])
    model.train(training)
    return answers.cpu().numpy()


def estimate_accuracy(model: TaskModel, target: Predictions,
                      source: DomainDataset | None) -> float | None:
    """Estimate ``accuracy/top1`` in percent. Every rank must call this.

    Args:
        model (TaskModel): The model, with its training's augmentations.
        target (Predictions): Its predictions; their labels are not read.
        source (DomainDataset, optional): Labelled clouds, best held out.
            Only a segmentor needs them.

    Returns:
        float | None: None if the classes have collapsed or the set is open,
        since the model then agrees with itself whatever the truth, or if the
        data are too few.
    """
    predicted, classes = target.scores.argmax(-1), target.scores.shape[-1]
    if (target.dataset.metainfo['open_set']
            or label_free.has_collapsed(predicted)):
        return None
    if target.task.labels_points:
        if not source:
            return None
        known = predict_dataset(model, source,
                                fixed_sample(len(source), _SOURCE_CLOUDS))
        labels = source.labels[known.indices]
        if (labels < 0).all():
            return None
        return 100 * label_free.thresholded_confidence(
            target.scores, known.scores, labels)
    if len(predicted) < _FEWEST_PER_CLASS * classes:
        return None
    rows = fixed_sample(len(predicted), _CLOUDS_PER_CLASS * classes)
    steady = predicted[rows] == _answers_when_augmented(
        model, target.dataset, target.indices[rows])
    return 100 * float(steady.mean()) * label_free.neighbour_agreement(
        predicted[rows], target.features[rows])
