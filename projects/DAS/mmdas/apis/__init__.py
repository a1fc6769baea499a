"""What the ``mmdas`` command does, as Python functions."""
from .adapt import adapt, adapt_model
from .ask import ask
from .compare import compare
from .export import export
from .inferencer import CloudInferencer
from .score import score
from .train import test, train

__all__ = [
    'CloudAdapter', 'CloudInferencer', 'adapt', 'adapt_model', 'ask',
    'compare', 'export', 'score', 'test', 'train'
]


def __getattr__(name: str) -> type:
    """Import scikit-learn, which is slow to load, only on demand."""
    if name != 'CloudAdapter':
        raise AttributeError(f'module {__name__!r} has no attribute {name!r}')
    from .estimator import CloudAdapter

    return CloudAdapter
