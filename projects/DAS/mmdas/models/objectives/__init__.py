"""Objectives: the named losses that stages weight."""
from . import adversarial, masked, mmd, pointdan, pretext, supervised
from .base import Model, Objective, View

__all__ = [
    'Model', 'Objective', 'View', 'adversarial', 'masked', 'mmd', 'pointdan',
    'pretext', 'supervised'
]
