"""Gather what the report of a finished run shows."""
from pathlib import Path

from ..datasets import DomainDataset
from ..models import TaskModel
from .outcome import Outcome


def write_run_report(path: Path, result: dict, model: TaskModel,
                     earlier: TaskModel | None, source: DomainDataset | None,
                     after: Outcome, before: Outcome | None) -> None:
    """Write ``report.html``. Every rank must call this; rank 0 writes."""
