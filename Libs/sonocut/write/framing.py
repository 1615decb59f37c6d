"""Choosing the section of a view that a picture shows: the lesion, its plan and some room, within the scan."""

import numpy as np

from sonocut.crop.box import Box
from sonocut.measurement.space import Beam
from sonocut.plan.hifu_plan import HifuPlan
from sonocut.read.placing import outer_corners
from sonocut.workflow.findings import ViewFindings
from sonocut.write.section import Section

_ROOM = 0.3
"""Round the lesion, as a share of its size."""
_PLAN_ROOM = 0.05
_LEAST_ROOM_PIXELS = 6
_LEAST_PROPORTION = 0.75
"""Of the width to the height, so that a deep lesion and its needle are not a thin strip."""
_SAMPLED_VOXELS = 20_000


def steps_of(findings: ViewFindings) -> np.ndarray:
    """A view's spacing; without one, its pixels' proportions as far as the file tells."""
    if findings.calibration.spacing is not None:
        return np.array(findings.calibration.spacing)
    steps = np.ones(findings.view.mask.ndim)
    steps[-2] = findings.view.image.scan.scale.pixel_aspect
    return steps


def _plan_points(findings: ViewFindings) -> list[np.ndarray]:
    """The indices that a picture must reach to show the whole plan."""
    if findings.biopsy is not None:
        return [path.entry for path in (findings.biopsy.path, findings.biopsy.alternative) if path is not None]
    if findings.hifu is not None:
        spots = np.vstack([findings.hifu.spots, findings.hifu.blocked_spots])
        return list(findings.hifu.cone(spots)[1]) if len(spots) else []
    return []


def _limits(findings: ViewFindings, axes: np.ndarray, bounds: Box, with_plan: bool) -> np.ndarray:
    """The lowest and the highest coordinates to show along two axes."""
    steps = steps_of(findings)
    lesion = outer_corners(findings.view.extent) * steps @ axes.T
    size = np.ptp(lesion, axis=0).max()
    room = _ROOM * size + _LEAST_ROOM_PIXELS * steps.min()
    low, high = lesion.min(0) - room, lesion.max(0) + room
    for point in _plan_points(findings) if with_plan else []:
        place = point * steps @ axes.T
        low, high = np.minimum(low, place - _PLAN_ROOM * size), np.maximum(high, place + _PLAN_ROOM * size)
    lacking = max(_LEAST_PROPORTION * (high[0] - low[0]) - (high[1] - low[1]), 0)
    low[1] -= lacking / 2
    high[1] += lacking / 2
    allowed = np.vstack([outer_corners(bounds) * steps @ axes.T, lesion])
    return np.clip([low, high], allowed.min(0), allowed.max(0))


def _middle(findings: ViewFindings, normal: np.ndarray) -> np.ndarray:
    """A place on the cut that shows most: through the biopsy's target, a row of spots, or most of the lesion."""
    steps = steps_of(findings)
    if findings.biopsy is not None:
        return np.asarray(findings.biopsy.target * steps)
    box = Box.around(findings.view.mask)
    voxels = np.flatnonzero(findings.view.mask[box.slices])
    sample = np.unravel_index(voxels[:: len(voxels) // _SAMPLED_VOXELS + 1], box.size)
    places = (np.transpose(sample) + box.low) * steps
    offsets = places @ normal
    slabs = ((offsets - offsets.min()) / (np.abs(normal) @ steps)).round().astype(int)
    middle = places[slabs == np.bincount(slabs).argmax()].mean(0)
    spots = [] if findings.hifu is None else np.vstack([findings.hifu.spots, findings.hifu.blocked_spots]) * steps
    return np.asarray(spots[np.abs((spots - middle) @ normal).argmin()] if len(spots) else middle)


def _beam(findings: ViewFindings) -> Beam:
    """In a volume whose beam is not known, the rows stand in for it. That only says which way up to draw."""
    view = findings.view
    return Beam.of(view.image.beam(view.frame), view.mask.shape) or Beam(np.eye(3)[1])


def upright_section(findings: ViewFindings, scanned: np.ndarray, turn: int = 0) -> Section:
    """A frame as it is. A volume is cut along the beam, which then runs down the picture; `turn` 1 is the other cut."""
    view, steps = findings.view, steps_of(findings)
    if view.mask.ndim == 2:
        bounds = Box.around(scanned) if scanned.any() else Box.whole(scanned.shape)
        low, high = _limits(findings, np.eye(2), bounds, with_plan=True) / steps + 0.5
        return Section.of_frame(Box.from_corners(low.round(), high.round()), steps)
    beam = _beam(findings)
    axes = np.array([beam.direction, beam.across[turn]])
    limits = _limits(findings, axes, Box.whole(view.mask.shape), with_plan=True)
    return Section.of_volume(_middle(findings, beam.across[1 - turn]), axes, limits, steps)


def square_section(findings: ViewFindings, width: float) -> Section:
    """The upright section, but a square of this width round the lesion, as far as the image reaches."""
    view, steps = findings.view, steps_of(findings)
    middle = (view.extent.centre - 0.5) * steps
    if view.mask.ndim == 2:
        low, high = (middle + np.array([[-width], [width]]) / 2) / steps + 0.5
        return Section.of_frame(Box.from_corners(np.floor(low), np.ceil(high)).clipped(view.mask.shape), steps)
    beam = _beam(findings)
    axes = np.array([beam.direction, beam.across[0]])
    limits = axes @ middle + np.array([[-width], [width]]) / 2
    return Section.of_volume(_middle(findings, beam.across[1]), axes, limits, steps)


def layer_section(findings: ViewFindings, plan: HifuPlan, number: int) -> Section:
    """The cut through one layer of spots in a volume, as the transducer sees it."""
    steps = steps_of(findings)
    axes = plan.beam.across[::-1]
    limits = _limits(findings, axes, Box.whole(findings.view.mask.shape), with_plan=False)
    return Section.of_volume(plan.layer(number)[0] * steps, axes, limits, steps)
