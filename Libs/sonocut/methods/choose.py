"""Runs the method that a task names, importing it on first use."""

import dataclasses
import importlib

from sonocut.abilities import abilities
from sonocut.blas import one_thread
from sonocut.result import Finding, Task
from sonocut.settings import resolve


def _find_on_frame(task: Task) -> Finding:
    pipeline = abilities(task.organ, task.method).pipeline
    finding: Finding = importlib.import_module(f"sonocut.methods.{pipeline}.pipeline").find(task)
    return finding


def _find_in_volume(task: Task) -> Finding:
    from sonocut.methods.volume import pipeline

    task = dataclasses.replace(task, is_one_of_many=True)
    locator = abilities(task.organ, task.method).located_by
    if locator is None:
        return pipeline.find(task, _find_on_frame)
    settings = resolve(task.organ, locator, {})

    def guide(plane: Task) -> Finding:
        return _find_on_frame(dataclasses.replace(plane, method=locator, settings=settings))

    return pipeline.find(task, _find_on_frame, guide)


def find(task: Task) -> Finding:
    """Find the lesion in a frame or a volume."""
    with one_thread():
        return _find_on_frame(task) if task.box.ndim == 2 else _find_in_volume(task)
