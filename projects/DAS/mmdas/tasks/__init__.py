"""Tasks: all that differs between naming clouds and naming their points."""
from typing import Any

from ..errors import MMDASError
from .base import Task
from .objects import ObjectTask
from .parts import PartTask
from .scenes import SceneTask

OBJECTS, PARTS, SCENES = ObjectTask(), PartTask(), SceneTask()
TASKS: dict[str, Task] = {
    task.name: task for task in (OBJECTS, PARTS, SCENES)}


def get_task(name: str) -> Task:
    """Find a task by its name in configs and model files."""
    if name not in TASKS:
        raise MMDASError(f'task={name!r} must be one of {list(TASKS)}.')
    return TASKS[name]


def task_of(domain: Any) -> Task:
    """Choose the task that a ``Domain`` has labels for; objects come first."""
    return next((task for task in (OBJECTS, PARTS)
                 if (task.labels(domain) >= 0).any()), OBJECTS)


__all__ = [
    'OBJECTS', 'PARTS', 'SCENES', 'TASKS', 'Task', 'get_task', 'task_of'
]
