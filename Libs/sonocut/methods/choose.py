"""Runs the method that a task names, importing it on first use."""

import importlib
import importlib.util

from sonocut.errors import SonoCutError
from sonocut.result import Finding, Task

_PIPELINES = {"learned": "learned", "ncut": "ncut", "fibroid": "xu", "nodule": "zhao"}


def find(task: Task) -> Finding:
    """Find the lesion in a frame or a volume."""
    if task.method != "learned" and importlib.util.find_spec("skimage") is None:
        raise SonoCutError(f"The {task.method} method needs scikit-image. Install it with: pip install scikit-image")
    name = _PIPELINES[task.organ if task.method == "paper" else task.method]
    module = f"{name}.pipeline" if len(task.box) == 4 else "volume"
    finding: Finding = importlib.import_module(f"sonocut.methods.{module}").find(task)
    return finding
