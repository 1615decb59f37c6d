"""The ncut method."""

import numpy as np

from sonocut.crop.box import slices
from sonocut.crop.grey import to_levels
from sonocut.crop.window import Window, resize
from sonocut.methods.doubt import area_mismatch, faint_border
from sonocut.methods.ncut.boundary import boundary, to_field, to_polar
from sonocut.methods.ncut.candidates import SIZE, best_candidate
from sonocut.result import Finding, Task


def find(task: Task) -> Finding:
    """Always gives an outline: where the image says little, the box's shape decides."""
    window = Window.around(task.box, 1)
    levels = to_levels(window.sample(task.image, SIZE))
    area = task.areas[0] / (window.height * window.width) if task.areas else None
    candidate, stages = best_candidate(levels, task, area)
    task.progress(0.8)
    inside, outside = (window.to_grid(points, 2) - 0.5 for points in (task.inside, task.outside))
    radii = boundary(
        to_polar(stages["filtered"]), to_polar(candidate), (inside, outside), area, task.settings["smoothness"]
    )
    field = to_field(radii, SIZE)
    doubt = faint_border(levels, field > 0) or area_mismatch(
        float(np.mean(field > 0)) * window.height * window.width, task.areas
    )
    return Finding(slices(task.box), resize(field, (int(window.height), int(window.width))), doubt, stages)
