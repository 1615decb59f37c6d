"""Xu's method as published."""

from collections.abc import Sequence

import numpy as np

from sonocut.crop.grey import to_grey, to_levels
from sonocut.crop.window import resize
from sonocut.errors import NoOutlineError, SonoCutError
from sonocut.methods.doubt import faint_border
from sonocut.methods.xu.choice import Criteria
from sonocut.methods.xu.graph import Graph, build_graph
from sonocut.result import Finding, Task
from sonocut.settings import XuChoice, XuGraph, group_of

MAX_SUPERPIXELS = 2500
MAX_SIDE = 2048
"""A box may hold as many pixels as a square of this side."""
_FEWEST_REGIONS = 2
_DONE_AFTER_GRAPH = 0.7


def _known_areas(task: Task, choice: XuChoice) -> tuple[float, ...]:
    """One area for each tumour, in the image's pixels; none if F is fixed and no area is known."""
    if choice.regions == 1:
        raise SonoCutError("The setting regions must be 0 (adaptive) or at least 2.")
    if not task.areas and not choice.regions:
        raise SonoCutError("Xu's method needs the tumour's known size (expected area), or a fixed number of regions.")
    if len(task.areas) == 1:
        return task.areas * choice.tumours
    if task.areas and choice.tumours not in (1, len(task.areas)):
        raise SonoCutError(f"{len(task.areas)} expected areas were given for {choice.tumours} tumours.")
    return task.areas


def _shape_in_square_pixels(task: Task, settings: XuGraph) -> tuple[int, int]:
    """The box's shape once its pixels are square, as the method's windows are."""
    height, width = np.round(task.box.size * task.steps / min(task.steps)).astype(int)
    if height * width > min(MAX_SIDE**2, MAX_SUPERPIXELS * settings.superpixel_area):
        raise SonoCutError(
            f"The box is too large for Xu's method: the limits are {MAX_SUPERPIXELS} superpixels "
            f"and {MAX_SIDE} x {MAX_SIDE} pixels. Raise superpixel_area, or choose another method."
        )
    return height, width


def region_counts(graph: Graph, choice: XuChoice) -> Sequence[int]:
    """The values of F to try, in order."""
    most = graph.size - 1
    if most < max(choice.regions, _FEWEST_REGIONS):
        raise NoOutlineError(
            f"The box holds only {graph.size} superpixels, too few to cut. "
            "Draw a larger box, lower superpixel_area, or choose another method."
        )
    if choice.regions:
        return [choice.regions]
    return range(_FEWEST_REGIONS, min(most, choice.max_regions) + 1)


def _no_tumour(counts: Sequence[int], criteria: Criteria) -> NoOutlineError:
    tried = f"at F = {counts[0]}" if len(counts) == 1 else f"for any F from {counts[0]} to {counts[-1]}"
    return NoOutlineError(
        f"Xu's method found no tumour {tried}. Of the regions tried, {criteria.why_none()}. "
        "Leave room round the tumour, check its known size, or choose another method."
    )


def find(task: Task) -> Finding:
    """Raise the number of regions F from 2 until one meets the criteria, or cut once at a fixed F."""
    settings = group_of(XuGraph, task.settings)
    choice = group_of(XuChoice, task.settings)
    known_areas = _known_areas(task, choice)
    shape = _shape_in_square_pixels(task, settings)

    grey = to_grey(task.image[task.box.slices])
    levels = resize(to_levels(grey), shape)
    graph = build_graph(levels, settings, task.progress)

    counts = region_counts(graph, choice)
    resampled_areas = tuple(area * levels.size / grey.size for area in known_areas)
    criteria = Criteria(graph.labels, resampled_areas, choice)
    for index, region_of in enumerate(graph.cuts(counts)):
        task.progress(_DONE_AFTER_GRAPH + (1 - _DONE_AFTER_GRAPH) * index / len(counts))
        tumours = criteria.tumours(region_of)
        if tumours:
            mask = np.isin(region_of, tumours)[graph.labels]
            field = resize(mask, grey.shape) - 0.5
            doubt = faint_border(levels, mask)
            return Finding(task.box.slices, field, doubt, stages=graph.stages(region_of), pieces=len(tumours))
    raise _no_tumour(counts, criteria)
