"""Metrics, and what can be said without labels."""
from .metrics import DomainMetric

__all__ = ['DomainMetric']
