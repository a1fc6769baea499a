"""A labelled domain as training sees it, held still."""
import numpy as np
import torch
from mmengine.structures import BaseDataElement
from torch.utils.data import Dataset

from .datasets import DomainDataset
from .sampling import fixed_sample


class Draws(Dataset):
    """Repeatable draws from a dataset, as many of each class, which serve
    wherever its fixed samples do. Under a scanner, they are scans.

    Args:
        dataset (DomainDataset): The clouds; those without a label are left
            out.
        count (int): About how many draws to make.
        fewest (int): The fewest to make of each class.
    """

    def __init__(self, dataset: DomainDataset, count: int,
                 fewest: int = 1) -> None:
        self.dataset, self.task = dataset, dataset.task
        self.metainfo = dataset.metainfo
        strata = self.task.strata(dataset.labels)
        known = dataset.labels.reshape(len(dataset), -1).max(1) >= 0
        groups = [np.flatnonzero(known & (strata == stratum))
                  for stratum in np.unique(strata[known])]
        count = max(fewest, count // len(groups))
        # Untransformed, a cloud that is drawn twice tells nothing new.
        self._clouds = np.concatenate([
            np.resize(chosen := group[fixed_sample(len(group), count)],
                      count if dataset.transform_configs else len(chosen))
            for group in groups])
        self._inputs, rows = zip(*map(dataset.draw, self._clouds,
                                      range(len(self))), strict=True)
        self.labels = np.array(
            list(map(dataset.drawn_labels, self._clouds, rows)))

    def inputs(self, index: int) -> dict[str, torch.Tensor]:
        """Give a draw's ``points`` (N, 3) and fields (N, F)."""
        return self._inputs[index]

    def cloud_name(self, index: int) -> str:
        """Name the file that a draw is of."""
        return self.dataset.cloud_name(self._clouds[index])

    def __len__(self) -> int:
        return len(self._clouds)

    def __getitem__(self, index: int) -> dict:
        return dict(inputs=self.inputs(index), data_samples=BaseDataElement())
