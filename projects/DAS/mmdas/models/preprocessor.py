"""Move a batch to the device and augment it there."""
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from mmdet3d.registry import MODELS, TRANSFORMS
from mmengine.model import BaseDataPreprocessor
from torch import Tensor

from .view import View

_KNOWN = dict(labels=torch.int64, ids=torch.int64, weights=torch.float32)


@MODELS.register_module()
class CloudPreprocessor(BaseDataPreprocessor):
    """Stack clouds into a ``View`` or, in training, one for each stream.

    Args:
        augmentations (Sequence[dict]): Configs of transforms from a ``View``
            to a ``View``, for training.
    """

    def __init__(self, augmentations: Sequence[dict] = ()) -> None:
        super().__init__()
        self.augmentations = [TRANSFORMS.build(cfg) for cfg in augmentations]

    def _stack(self, batch: Any, dtype: torch.dtype | None = None) -> Tensor:
        if not isinstance(batch, Tensor):
            batch = (torch.stack(batch) if isinstance(batch[0], Tensor) else
                     torch.from_numpy(np.array(batch)))
        # From pinned memory, the copy does not wait for the GPU's queue.
        if to_gpu := self.device.type == 'cuda' and batch.is_cpu:
            batch = batch.to(dtype).pin_memory()
        return batch.to(self.device, dtype, non_blocking=to_gpu)

    def view(self, batch: dict) -> View:
        """Stack a collated batch of one stream."""
        batch = dict(batch)
        known = {name: self._stack(batch.pop(name), dtype)
                 for name, dtype in _KNOWN.items() if name in batch}
        guessed = any(batch.pop('guessed', ()))
        fields = {name: self._stack(x) for name, x in batch.items()}
        return View(fields.pop('points'), fields=fields, guessed=guessed,
                    **known)  # type: ignore[arg-type]

    def augment(self, view: View) -> View:
        """Apply the augmentations."""
        for augmentation in self.augmentations:
            view = augmentation(view)
        return view

    def forward(self, data: dict, training: bool = False) -> dict:
        if not training:
            return dict(inputs=self.view(data['inputs']),
                        data_samples=data.get('data_samples'))
        return dict(inputs={stream: self.augment(self.view(batch))
                            for stream, batch in data['inputs'].items()})
