"""Runs the method that a task names, importing it on first use."""

import importlib

from sonocut.blas import one_thread
from sonocut.methods.table import abilities
from sonocut.result import Finding, Task


def find(task: Task) -> Finding:
    """Find the lesion in a frame or a volume."""
    pipeline = abilities(task.organ, task.method).pipeline
    module_name = f"{pipeline}.pipeline" if task.box.ndim == 2 else "volume"
    module = importlib.import_module(f"sonocut.methods.{module_name}")
    with one_thread():
        finding: Finding = module.find(task)
    return finding
