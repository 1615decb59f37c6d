"""Zhao's method as published."""

import numpy as np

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

_DEVIATIONS_A_UNIT = 1.3
"""One unit of normalised grey is this many mean absolute deviations."""
_DONE_AFTER_FILTERS = 0.5


def _normalised(grey: np.ndarray) -> np.ndarray:
    """Grey in units of its own spread, which a caliper or a black trachea changes far less than its range."""
    deviation = grey - np.median(grey)
    unit = _DEVIATIONS_A_UNIT * float(np.abs(deviation).mean())
    return np.asarray(deviation / (unit or 1))


def enhance(levels: np.ndarray, settings: Zhao) -> np.ndarray:
    """The paper's three filters, from a (rows, cols) image of levels 0 to 255 to one of normalised grey."""
    evenly_lit = homomorphic(levels, settings.low_gain, settings.high_gain, settings.cutoff)
    smoothed = diffuse(evenly_lit, settings)
    sharpened = add_fractional_differential(smoothed, settings.order)
    return _normalised(sharpened)


def find(task: Task) -> Finding:
    """Partition the box and pick the nodule."""
    settings = group_of(Zhao, task.settings)
    grey = to_grey(task.image[task.box.slices])
    levels = resize(to_levels(grey), (settings.crop_size, settings.crop_size))
    enhanced = enhance(levels, settings)
    task.progress(_DONE_AFTER_FILTERS)

    labels = partition(enhanced, settings)
    if labels.max() == 0:
        raise NoOutlineError(
            "Zhao's method made no cut below its stopping threshold. Raise ncut_limit, or choose another method."
        )
    mask = pick_nodule(labels, enhanced)
    field = resize(mask, grey.shape) - 0.5
    stages = {"filtered": to_levels(enhanced), "partition": labels}
    return Finding(task.box.slices, field, faint_border(levels, mask), stages=stages)
