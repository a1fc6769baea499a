"""Move a batch to the device and augment it there."""
from collections.abc import Sequence

import torch
from mmdet3d.registry import MODELS, TRANSFORMS
from mmengine.model import BaseDataPreprocessor
from torch import Tensor


@MODELS.register_module()
class CloudPreprocessor(BaseDataPreprocessor):
    """Stack each stream's clouds and, in training, augment them as a batch.

    Args:
        augmentations (Sequence[dict]): Configs of transforms from clouds
            (B, N, 3) to clouds. They must keep the order of the points.
    """

    def __init__(self, augmentations: Sequence[dict] = ()) -> None:
        super().__init__(non_blocking=True)
        self.augmentations = [TRANSFORMS.build(cfg) for cfg in augmentations]

    def _stack(self, streams: dict) -> dict[str, Tensor]:
        return self.cast_data({
            name: batch if isinstance(batch, Tensor) else torch.stack(batch)
            for name, batch in streams.items()
        })

    def forward(self, data: dict, training: bool = False) -> dict:
        inputs = self._stack(data['inputs'])
        samples = data.get('data_samples')
        if training:
            samples = self._stack(samples or {})
            for augment in self.augmentations:
                inputs = {name: augment(x) for name, x in inputs.items()}
        return dict(inputs=inputs, data_samples=samples)
