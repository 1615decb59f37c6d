"""Outline a uterine fibroid or a thyroid nodule in ultrasound, measure it and plan on it.

Research software, not a medical device. Names load on first use, so importing this costs nothing.
"""

import importlib
from typing import TYPE_CHECKING, Any

from sonocut.errors import CancelledError, NoOutlineError, SonoCutError

if TYPE_CHECKING:
    from sonocut.folder.exporting import export_exam
    from sonocut.folder.opening import read_exam
    from sonocut.measurement import Measurements, measure
    from sonocut.metrics import compare
    from sonocut.plan.biopsy import plan_biopsy
    from sonocut.plan.hifu import plan_hifu
    from sonocut.plan.tirads import score_tirads
    from sonocut.read.files import read_scan
    from sonocut.result import Result
    from sonocut.segment import segment_fibroid, segment_nodule
    from sonocut.tracking import follow, track
    from sonocut.workflow.assessing import assess_exam

__version__ = "0.2.0"
__all__ = [
    "CancelledError",
    "Measurements",
    "NoOutlineError",
    "Result",
    "SonoCutError",
    "assess_exam",
    "compare",
    "export_exam",
    "follow",
    "measure",
    "plan_biopsy",
    "plan_hifu",
    "read_exam",
    "read_scan",
    "score_tirads",
    "segment_fibroid",
    "segment_nodule",
    "track",
]

_HOMES = {
    "Measurements": "measurement",
    "measure": "measurement",
    "compare": "metrics",
    "plan_biopsy": "plan.biopsy",
    "plan_hifu": "plan.hifu",
    "score_tirads": "plan.tirads",
    "read_scan": "read.files",
    "Result": "result",
    "segment_fibroid": "segment",
    "segment_nodule": "segment",
    "track": "tracking",
    "follow": "tracking",
    "assess_exam": "workflow.assessing",
    "export_exam": "folder.exporting",
    "read_exam": "folder.opening",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sonocut' has no attribute {name!r}")
    return getattr(importlib.import_module(f"sonocut.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
