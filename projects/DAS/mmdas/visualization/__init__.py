"""Figures, the HTML report, and the visualizer and hook that draw them.

The modules that need a plotting library are imported on demand.
"""
from .hook import CloudVisualizationHook
from .visualizer import CloudVisualizer

__all__ = ['CloudVisualizationHook', 'CloudVisualizer']
