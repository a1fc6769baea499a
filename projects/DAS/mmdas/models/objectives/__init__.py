"""Objectives: the named losses that stages weight."""
from .auxiliary import HeadObjective
from .base import Objective, View
from .supervised import LabelObjective

__all__ = ['HeadObjective', 'LabelObjective', 'Objective', 'View']
