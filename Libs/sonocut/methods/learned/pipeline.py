"""The learned method: the network's answer to a prompt, on the image's own grid."""

from dataclasses import dataclass

import numpy as np

from sonocut.crop.box import Box
from sonocut.crop.window import Window
from sonocut.methods.doubt import area_mismatch, short_of_calipers
from sonocut.methods.learned import inputs
from sonocut.methods.learned.guide import Cue, Guide
from sonocut.methods.learned.layers import NumpyLayers, load
from sonocut.methods.learned.looks import Looks, look_at
from sonocut.methods.learned.steering import filling_box, through_calipers, towards_area
from sonocut.metrics import overlap
from sonocut.result import Finding, Task
from sonocut.task import holding

_BOX_PULL = 1.25
"""The logits that a depth of 1 in a box's ellipse adds. The worst outlines take a snug box for a wide one."""
_FORMAT_1_INSET = 0.1
"""Weights of format 1 are pulled towards an ellipse that is this much smaller than the box."""
_FORMAT_1_PULL = 12.0
"""They cannot know that a box is tight or comes from calipers, so there the prompt's shape pulls hard."""
_CORRECTION_SLACK = 1.0
_LEAST_AGREEMENT = 0.7
"""The IoU of an existing outline with the network's own, below which it needs review."""


def _guide_of(task: Task, layers: NumpyLayers) -> Guide:
    if task.neighbour is not None and layers.knows_prompts:
        extent = holding(Box.around(task.neighbour.mask), task.inside, task.shape)
        return Guide.of_outline(task.neighbour.mask, extent, task.neighbour.slack)
    if task.calipers is None:
        return Guide.of_box(task.box, task.tight)
    return Guide.of_calipers(task.calipers + 0.5).holding(task.inside + 0.5)


def _pulled(field: np.ndarray, guide: Guide, window: Window, layers: NumpyLayers) -> np.ndarray:
    """The field, with as much of the prompt's own shape added as these weights need."""
    if layers.knows_prompts and guide.cue not in (Cue.ANY_BOX, Cue.TIGHT_BOX):
        return field
    depth = inputs.shape_depth(guide, window)
    if layers.knows_prompts:
        return np.asarray(field + _BOX_PULL * depth, np.float32)
    if guide.cue is Cue.ANY_BOX:
        return np.asarray(field + (depth - _FORMAT_1_INSET), np.float32)
    return np.asarray(field + _FORMAT_1_PULL * depth, np.float32)


def _steered_field(task: Task, guide: Guide, looks: Looks, layers: NumpyLayers) -> np.ndarray:
    """The network's field with what else the user has said. Correction points have the last word."""
    if task.has_points:
        return looks.field
    field = _pulled(looks.field, guide, looks.window, layers)
    if guide.calipers is not None:
        return through_calipers(field, guide.calipers, looks.window)
    if guide.cue is Cue.TIGHT_BOX:
        return filling_box(field, inputs.shape_depth(guide, looks.window))
    if task.areas:
        cells_a_pixel = field.size / (looks.window.height * looks.window.width)
        return towards_area(field, task.areas[0] * cells_a_pixel)
    return field


def _pixels_to_restore(task: Task, field: np.ndarray, window: Window) -> Box:
    """Where the outline can lie. A tight box holds all of it."""
    if task.tight and task.calipers is None:
        return task.box
    is_lesion = field > 0
    if task.has_points or not is_lesion.any():
        return holding(window.pixels(task.shape), task.inside, task.shape)
    box = window.part(Box.around(is_lesion).widened(1).clipped(field.shape), inputs.GRID).pixels(task.shape)
    return box if box.size.min() > 0 else task.box


def find(task: Task) -> Finding:
    """Run the network on one frame."""
    layers = load(task.settings["weights"])
    guide = _guide_of(task, layers)
    looks = look_at(layers, task.image, guide, task.inside, task.outside, is_hurried=task.is_one_of_many)
    field = _steered_field(task, guide, looks, layers)
    box = _pixels_to_restore(task, field, looks.window)
    restored = looks.window.restore(field, box)
    area = int(np.count_nonzero(restored > 0))
    doubt = looks.doubt or area_mismatch(area, task.areas) or short_of_calipers(area, task.calipers)
    return Finding(box.slices, restored, doubt, presence=looks.presence)


@dataclass(frozen=True, eq=False)
class Proposal:
    """The network's own outline, given one piece of an existing outline and the correction points."""

    looks: Looks
    piece: np.ndarray

    def is_about(self, piece: np.ndarray, point: np.ndarray) -> bool:
        """Whether this proposal also serves for a point near a piece, which earlier points may have changed."""
        seen = self.looks.window.pixels(piece.shape)
        is_in_view = (point >= seen.low).all() and (point < seen.high).all()
        return bool(is_in_view and (piece[seen.slices] & self.piece[seen.slices]).any())

    def depths_in(self, box: Box) -> tuple[np.ndarray, np.ndarray]:
        """How deep each pixel of a box lies in the piece, and how deep in the network's outline."""
        window = self.looks.window
        before = inputs.outline_depth(window.cover(self.piece, inputs.GRID))
        after = inputs.outline_depth(inputs.cover_of(self.looks.field))
        return window.restore(before, box), window.restore(after, box)

    def doubt_about(self, mask: np.ndarray) -> str:
        """A reason to review the corrected outline, or ""."""
        found = self.looks.field > 0
        if overlap(self.looks.window.cover(mask, inputs.GRID) > 0.5, found) < _LEAST_AGREEMENT:
            return "The outline is far from the border that the image shows."
        return self.looks.doubt


def propose(task: Task, piece: np.ndarray) -> Proposal | None:
    """Look afresh at one piece of an outline on a frame. Weights of format 1 cannot."""
    layers = load(task.settings["weights"])
    if not layers.knows_prompts:
        return None
    extent = Box.around(piece)
    near_inside, near_outside = (_near(points, extent) for points in (task.inside, task.outside))
    guide = Guide.of_outline(piece, holding(extent, near_inside, task.shape), _CORRECTION_SLACK)
    return Proposal(look_at(layers, task.image, guide, near_inside, near_outside, is_hurried=True), piece)


def _near(points: np.ndarray, extent: Box) -> np.ndarray:
    """The points that are no farther from a box than its longer side."""
    reach = extent.widened(int(extent.size.max()))
    return np.asarray(points[((points >= reach.low) & (points < reach.high)).all(axis=1)])
