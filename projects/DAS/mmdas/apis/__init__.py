"""What the ``mmdas`` command does, as Python functions."""
from .adapt import adapt, adapt_model
from .compare import compare
from .export import export
from .inferencer import CloudInferencer
from .train import test, train

__all__ = [
    'CloudInferencer', 'adapt', 'adapt_model', 'compare', 'export',
    'test', 'train'
]
