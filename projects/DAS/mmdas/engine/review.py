"""Complete and correct the source's labels, by its similar clouds."""
import torch
import torch.nn.functional as F
from mmdet3d.registry import TASK_UTILS
from torch import Tensor

from .. import ops
from .graph_selector import GraphSelector, one_hot
from .selectors import ConfidenceSelector, Evidence

_FOLDS, _LIKELY = 5, 0.75
#: With fewer labels in a usual class, similar clouds cannot outvote one.
FEWEST_VOTERS = 15


@TASK_UTILS.register_module()
class SourceReview:
    """A selector for a source with missing or wrong labels.

    A cloud without a label gets one as a target's would, with the others
    pinned. Labels are changed only if many seem wrong even where similar
    clouds leave no doubt; classes that merely overlap disagree elsewhere.

    Args:
        wrong (float): The least share of such labels.
        k (int): The neighbours of a cloud.
    """

    def __init__(self, wrong: float = 0.12, k: int = 15) -> None:
        self.wrong, self.k = wrong, k

    def _votes(self, evidence: Evidence) -> Tensor:
        """Spread the labels, hiding from each cloud its own: (m, C)."""
        assert evidence.features is not None and evidence.given is not None
        count, classes = evidence.scores.shape
        folds = torch.randperm(
            count, generator=torch.Generator().manual_seed(0)) % _FOLDS
        seeds = (one_hot(evidence.given, classes)[:, None] *
                 (1 - one_hot(folds, _FOLDS))[..., None])
        votes = ops.diffuse(seeds.flatten(1),
                            ops.similar_links(evidence.features, self.k), 0.9)
        return F.normalize(votes.view(count, _FOLDS, classes)[
            torch.arange(count), folds], p=1)

    def weigh(self, evidence: Evidence) -> tuple[Tensor, float]:
        """Give the probability of each true class (m, C), and the share of
        the plainest clouds whose label is another."""
        given, classes = evidence.given, evidence.scores.size(1)
        assert given is not None
        votes = self._votes(evidence)
        plain = ConfidenceSelector(1.0, min_ratio=0.5)(Evidence(votes))
        counted = (plain >= 0) & (given >= 0)
        # How each true class is filed, as its plainest clouds show.
        filed = F.normalize(one_hot(plain, classes).T @ one_hot(given, classes)
                            + 0.2, p=1)
        belief = F.normalize((votes + evidence.scores).pow(4), p=1)
        belief = F.normalize(belief * torch.where(
            given[:, None] < 0, 1, filed.T[given]), p=1)
        return belief, float((plain != given)[counted].float().mean())

    def doubts(self, evidence: Evidence) -> tuple[Tensor, Tensor]:
        """Give each label's probability of being wrong, or 0 if it is not
        worth listing, and the likeliest class."""
        given = evidence.given
        assert given is not None
        belief = self.weigh(evidence)[0]
        own = one_hot(given, belief.size(1))
        chance = (given >= 0) * (1 - (belief * own).sum(1))
        return chance * (chance > _LIKELY), belief.argmax(1)

    @staticmethod
    def can_vote(given: Tensor) -> bool:
        """Tell whether there are labels enough to find wrong ones."""
        counts = given[given >= 0].bincount()
        return bool(counts[counts > 0].median() >= FEWEST_VOTERS)

    def __call__(self, evidence: Evidence) -> Tensor:
        given = evidence.given
        assert given is not None
        if self.can_vote(given):
            belief, wrong = self.weigh(evidence)
            if wrong >= self.wrong:
                return belief.argmax(1)
        return GraphSelector()(evidence) if (given < 0).any() else given
