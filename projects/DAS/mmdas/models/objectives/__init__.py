"""Objectives: the named losses that stages weight."""
from . import adversarial, masked, pointdan, pretext, supervised
from .base import Model, Objective, View

__all__ = [
    'Model', 'Objective', 'View', 'adversarial', 'masked', 'pointdan',
    'pretext', 'supervised'
]
