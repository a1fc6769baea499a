"""File readers, the cached store, datasets, streams and the sampler."""
from .cloud import Cloud
from .datasets import DomainDataset
from .domain import Domain
from .pair import DomainPairDataset
from .sampler import StreamSampler
from .scene_files import SceneDataset
from .wrapper import PseudoLabelDataset

__all__ = [
    'Cloud', 'Domain', 'DomainDataset', 'DomainPairDataset',
    'PseudoLabelDataset', 'SceneDataset', 'StreamSampler'
]
