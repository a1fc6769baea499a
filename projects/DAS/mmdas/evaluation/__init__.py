"""Metrics, and what can be said without labels."""
from .metrics import DomainMetric, score

__all__ = ['DomainMetric', 'score']
