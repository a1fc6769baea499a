"""Stages, hooks, selectors, model files, and building a Runner."""
from .checkpoint_hook import SafeCheckpointHook
from .config import build_config
from .graph_selector import GraphSelector
from .guard import HarmGuard
from .history_hook import HistoryHook
from .log_hook import DeferredRuntimeInfoHook
from .model_file import load_model
from .optim import BFloat16OptimWrapper
from .review import SourceReview
from .runner import build_runner
from .selectors import Evidence
from .self_paced_hook import SelfPacedPseudoLabelHook
from .stage_hook import StageHook

__all__ = [
    'BFloat16OptimWrapper', 'DeferredRuntimeInfoHook', 'Evidence',
    'GraphSelector', 'HarmGuard', 'HistoryHook', 'SafeCheckpointHook',
    'SelfPacedPseudoLabelHook', 'SourceReview', 'StageHook', 'build_config',
    'build_runner', 'load_model'
]
