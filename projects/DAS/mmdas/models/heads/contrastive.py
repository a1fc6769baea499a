"""The auxiliary head that carries the global-to-local loss."""
from mmdet3d.registry import MODELS
from mmengine.model import BaseModule
from torch import Tensor

from ...errors import MMDASError


@MODELS.register_module()
class G2LHead(BaseModule):
    """Apply a contrastive loss to the projections of ``DAPSNeck``.

    It has no weights, and follows mmdet3d's contract for auxiliary heads.

    Args:
        loss (dict, optional): The loss; ``G2LContrastiveLoss`` by default.
    """

    uses_projections = True

    def __init__(self, loss: dict | None = None) -> None:
        super().__init__()
        self.contrast = MODELS.build(loss or dict(type='G2LContrastiveLoss'))

    def loss(self,
             feats: dict,
             batch_data_samples: object = None,
             train_cfg: object = None) -> dict[str, Tensor]:
        """Contrast each level's projections with the global ones."""
        if 'level_projections' not in feats:
            raise MMDASError('G2LHead reads the projections of a neck. Add '
                             "`neck=dict(type='DAPSNeck', ...)` to the model.")
        return dict(loss_g2l=self.contrast(feats['level_projections'],
                                           feats['global_projection']))
