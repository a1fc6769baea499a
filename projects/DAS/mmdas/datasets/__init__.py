"""File readers, the cached store, datasets, the sampler and transforms."""
from .datasets import DomainDataset, DomainPairDataset
from .domain import Domain
from .sampler import StreamSampler
from .transforms import RandomCloudJitter, RandomCloudRotation
from .wrapper import PseudoLabelDataset

__all__ = [
    'Domain', 'DomainDataset', 'DomainPairDataset', 'PseudoLabelDataset',
    'RandomCloudJitter', 'RandomCloudRotation', 'StreamSampler'
]
