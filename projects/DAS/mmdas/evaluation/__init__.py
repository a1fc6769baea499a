"""Metrics."""
from .metrics import DomainMetric, score

__all__ = ['DomainMetric', 'score']
