"""What can be measured. Nothing here imports torch."""
from dataclasses import dataclass
from importlib.util import find_spec
from typing import NamedTuple


class Workload(NamedTuple):
    """A piece of work, as a stage of a shipped config."""
    title: str
    config: str
    stage: str
    #: Whether both domains take part.
    paired: bool = False
    #: Whether ours runs under bfloat16 autocast.
    amp: bool = False
    #: The workload whose baselines it is held against, if not its own.
    against: str | None = None


_DAS = 'das/pointda_m2s.py'
WORKLOADS = {
    'backbone': Workload('Backbone training step', _DAS, 'phase1'),
    'inference': Workload('Inference, adapters on', _DAS, 'phase2'),
    'daps': Workload('DAPS step, exact', _DAS, 'phase1', paired=True),
    'daps-amp': Workload('DAPS step, sampled G2L, bfloat16', _DAS, 'phase1',
                         paired=True, amp=True, against='daps'),
    'adapter': Workload('Adapter step', _DAS, 'phase2'),
    'mlsp': Workload('MLSP step, labels included', 'mlsp/pointda_m2s.py',
                     'phase1', paired=True),
}
BASELINES = ('textbook', 'graphed', 'compiled', 'pyg')
OURS = {
    'cpu': ('ours', ),
    'cuda': ('ours', 'ours+plain', 'ours+eager'),
}


class Sizes(NamedTuple):
    """Clouds per batch, the same where both domains take part, points per
    cloud, and neighbours per point."""
    batch: int
    pair_batch: int
    points: int
    k: int


PUBLISHED = Sizes(batch=18, pair_batch=18, points=1024, k=20)


@dataclass(frozen=True)
class Job:
    """One contender on one workload.

    Timing ends after ``repeats`` steps or, if that is sooner, with the step
    that passes ``seconds``.
    """
    workload: str
    contender: str
    device: str
    sizes: Sizes
    repeats: int
    seconds: float

    def uses(self, part: str) -> bool:
        """Whether the contender's name has this part."""
        return part in self.contender.split('+')

    def obstacle(self) -> str | None:
        """Give the reason why it cannot run here, if there is one."""
        if self.uses('pyg') and not find_spec('torch_geometric'):
            return 'torch_geometric is not installed'
        if (self.device == 'cuda' and self.uses('ours')
                and not self.uses('plain') and not find_spec('triton')):
            return 'triton is not installed'
        if self.uses('graphed') and self.workload == 'mlsp':
            return "mixup's shapes change at every step, and a graph's cannot"
        return None


@dataclass
class Result:
    """What came of a job: figures, or the reason that there are none.

    Attributes:
        seconds (float, optional): The median time of the timed steps.
        steps (int): How many steps were timed.
        memory (int, optional): The growth of peak memory, in bytes.
        flops (int, optional): The operations in one step's matrix products.
    """
    workload: str
    contender: str
    seconds: float | None = None
    steps: int = 0
    memory: int | None = None
    flops: int | None = None
    skipped: str | None = None
    failed: str | None = None
