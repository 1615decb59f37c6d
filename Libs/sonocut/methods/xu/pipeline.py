"""Xu's method as published."""

import numpy as np

from sonocut.crop.box import slices
from sonocut.crop.grey import to_grey, to_levels
from sonocut.crop.window import resize
from sonocut.errors import NoOutlineError, SonoCutError
from sonocut.methods.doubt import faint_border
from sonocut.methods.xu.choice import Criteria
from sonocut.methods.xu.graph import build_graph
from sonocut.result import Finding, Task
from sonocut.settings import XuChoice, XuGraph, group_of

MAX_SUPERPIXELS = 2500
MAX_PIXELS = 2048 * 2048


def _known_areas(task: Task, choice: XuChoice) -> tuple[float, ...]:
    if choice.regions == 1:
        raise SonoCutError("The setting regions must be 0 (adaptive) or at least 2.")
    if not task.areas and not choice.regions:
        raise SonoCutError("Xu's method needs the tumour's known size (expected area), or a fixed number of regions.")
    if len(task.areas) > 1 and choice.tumours not in (1, len(task.areas)):
        raise SonoCutError(f"{len(task.areas)} expected areas were given for {choice.tumours} tumours.")
    return task.areas * choice.tumours if len(task.areas) == 1 else task.areas


def find(task: Task) -> Finding:
    """Raise F from 2 until a region meets the criteria, or cut once at a fixed F."""
    settings, choice = group_of(XuGraph, task.settings), group_of(XuChoice, task.settings)
    areas, where = _known_areas(task, choice), slices(task.box)
    crop = task.image[where]
    height, width = np.round(np.multiply(crop.shape[:2], task.steps) / min(task.steps)).astype(int)  # square pixels
    if height * width > min(MAX_PIXELS, MAX_SUPERPIXELS * settings.superpixel_area):
        raise SonoCutError(
            f"The box is too large for Xu's method: the limits are {MAX_SUPERPIXELS} superpixels "
            "and 2048 x 2048 pixels. Raise superpixel_area, or choose another method."
        )
    grey = to_grey(crop)
    levels = resize(to_levels(grey), (height, width))
    graph = build_graph(levels, settings, task.progress)
    most = len(graph.weights) - 1
    if most < max(choice.regions, 2):
        raise NoOutlineError(
            f"The box holds only {most + 1} superpixels, too few to cut. "
            "Draw a larger box, lower superpixel_area, or choose another method."
        )
    counts = [choice.regions] if choice.regions else range(2, min(most, choice.max_regions) + 1)
    criteria = Criteria(graph.labels, tuple(area * levels.size / grey.size for area in areas), choice)
    for index, regions in enumerate(graph.cuts(counts)):
        task.progress(0.7 + 0.3 * index / len(counts))
        if tumours := criteria.tumours(regions):
            mask = np.isin(regions, tumours)[graph.labels]
            field = resize(mask, grey.shape) - 0.5
            return Finding(where, field, faint_border(levels, mask), graph.stages(regions), len(tumours))
    tried = f"at F = {counts[0]}" if len(counts) == 1 else f"for any F from 2 to {counts[-1]}"
    raise NoOutlineError(
        f"Xu's method found no tumour {tried}. Of the regions tried, {criteria.why_none()}. "
        "Leave room round the tumour, check its known size, or choose another method."
    )
