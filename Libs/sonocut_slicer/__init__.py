"""What the two Slicer modules share.

Slicer imports the modules at start-up. `extension`, `parameters`, `logic`, `panel` and `selftest` are therefore
light, and reach the submodules that need numpy and scipy as attributes of this package, which load on first use.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sonocut_slicer import (
        export,
        follower,
        lesion,
        markups,
        outlining,
        partition,
        planning,
        rescale,
        segments,
        source,
    )

__all__ = [
    "export",
    "follower",
    "lesion",
    "markups",
    "outlining",
    "partition",
    "planning",
    "rescale",
    "segments",
    "source",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'sonocut_slicer' has no attribute {name!r}")
    return importlib.import_module(f"sonocut_slicer.{name}")
