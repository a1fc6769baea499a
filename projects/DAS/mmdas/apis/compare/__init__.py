"""Run methods × pairs × seeds, and make the tables."""
from .plan import Plan, make_plan
from .runs import compare

__all__ = ['Plan', 'compare', 'make_plan']
