"""Zhao's method as published."""

import numpy as np

from sonocut.crop.box import slices
from sonocut.crop.grey import to_grey, to_levels
from sonocut.crop.window import resize
from sonocut.errors import NoOutlineError
from sonocut.methods.doubt import faint_border
from sonocut.methods.zhao.choice import pick_nodule
from sonocut.methods.zhao.diffusion import diffuse
from sonocut.methods.zhao.fractional import add_fractional_differential
from sonocut.methods.zhao.graph import partition
from sonocut.methods.zhao.homomorphic import homomorphic
from sonocut.result import Finding, Task
from sonocut.settings import Zhao, group_of

_SPREADS = 1.3


def _normalised(grey: np.ndarray) -> np.ndarray:
    """Grey in units of its own spread, which a caliper or a black trachea changes far less than its range."""
    offset = grey - np.median(grey)
    return np.asarray(offset / (_SPREADS * float(np.abs(offset).mean()) or 1))


def enhance(levels: np.ndarray, settings: Zhao) -> np.ndarray:
    """The three filters, in the paper's order."""
    even = homomorphic(levels, settings.low_gain, settings.high_gain, settings.cutoff)
    return _normalised(add_fractional_differential(diffuse(even, settings), settings.order))


def find(task: Task) -> Finding:
    """Partition the box and pick the nodule."""
    settings, where = group_of(Zhao, task.settings), slices(task.box)
    grey = to_grey(task.image[where])
    levels = resize(to_levels(grey), (settings.crop_size,) * 2)
    enhanced = enhance(levels, settings)
    task.progress(0.5)
    labels = partition(enhanced, settings)
    if not labels.any():
        raise NoOutlineError(
            "Zhao's method made no cut below its stopping threshold. Raise ncut_limit, or choose another method."
        )
    mask = pick_nodule(labels, enhanced)
    stages = {"filtered": to_levels(enhanced), "partition": labels}
    return Finding(where, resize(mask, grey.shape) - 0.5, faint_border(levels, mask), stages)
