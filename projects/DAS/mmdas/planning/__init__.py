"""Measure how two domains differ, and decide how to bridge that."""
from .plan import Choices, Plan
from .planner import Planner
from .profile import Profile

__all__ = ['Choices', 'Plan', 'Planner', 'Profile']
