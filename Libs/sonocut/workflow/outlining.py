"""From a prompt, or from an edit by hand, to an outline."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sonocut.crop.box import Box
from sonocut.crop.checks import checked_box
from sonocut.kinds import Method, Organ, Provenance
from sonocut.metrics import overlap
from sonocut.model.image import Frame, Image
from sonocut.model.lesion import KnownSize
from sonocut.model.view import Outline
from sonocut.organs import ORGANS
from sonocut.prompt import Prompt
from sonocut.result import Progress, Result, no_progress
from sonocut.segment import outline_prompt

_SAME_OUTLINE_IOU = 0.5
"""An outline that overlaps a doubted one by this much is still that outline, and inherits its doubt."""


@dataclass(frozen=True)
class Recipe:
    """How to outline: everything but where."""

    organ: Organ
    method: Method = Method.LEARNED
    settings: Mapping[str, Any] = field(default_factory=dict)
    known_size: KnownSize = field(default_factory=KnownSize)
    tumour_areas: tuple[float, ...] = ()
    """In place of a known size, one for each of several tumours in the box. Xu's method takes these."""

    def options(self, spacing: tuple[float, ...] | None) -> dict[str, Any]:
        """The keywords for `sonocut.segment`, on an image with this spacing."""
        options = {"method": self.method, "spacing": spacing, **self.settings}
        expected_area = self.tumour_areas or self.known_size.expected_area(is_calibrated=spacing is not None)
        if expected_area is not None:
            options["expected_area"] = expected_area
        return options


def extent_of(prompt: Prompt, shape: tuple[int, ...]) -> Box:
    """The part of the image that a prompt is about."""
    if prompt.box is not None:
        return checked_box(prompt.box, shape)
    if prompt.calipers is not None:
        ends = np.reshape(prompt.calipers, (-1, 2))
        return Box.from_corners(np.floor(ends.min(0)), np.floor(ends.max(0)) + 1)
    if prompt.mask is not None and prompt.mask.any():
        return Box.around(prompt.mask)
    return Box.whole(shape)


def run_method(image: Image, frame: Frame, prompt: Prompt, recipe: Recipe, progress: Progress = no_progress) -> Result:
    """The method's whole answer, with its stages."""
    pixels = image.pixels(frame)
    shape = pixels.shape[:3] if frame is None else pixels.shape[:2]
    spacing = image.calibration(extent_of(prompt, shape)).spacing
    organ = ORGANS[recipe.organ].outlined_as
    return outline_prompt(organ, pixels, prompt, progress=progress, **recipe.options(spacing))


def outline_of(result: Result, prompt: Prompt, provenance: Provenance = Provenance.OUTLINED) -> Outline:
    """What a view keeps of a method's answer."""
    return Outline(result.mask, provenance, prompt, Method(result.method), result.settings, result.review_reason)


def outline(image: Image, frame: Frame, prompt: Prompt, recipe: Recipe, progress: Progress = no_progress) -> Outline:
    """Outline a lesion on one frame, or in the volume if `frame` is None."""
    return outline_of(run_method(image, frame, prompt, recipe, progress), prompt)


def _inherited_doubt(before: Outline, mask: np.ndarray) -> str:
    """A doubt stays with an outline until most of that outline is new."""
    if not before.doubt:
        return ""
    return before.doubt if overlap(before.mask, mask) >= _SAME_OUTLINE_IOU else ""


def edited(before: Outline, mask: np.ndarray) -> Outline:
    """The outline after the user has changed its mask by hand. What they accepted is no longer there."""
    doubt = _inherited_doubt(before, mask)
    return dataclasses.replace(before, mask=mask, provenance=Provenance.EDITED, doubt=doubt, is_accepted=False)


def _without(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    taken = {tuple(point) for point in others.tolist()}
    return np.asarray(points[[tuple(point) not in taken for point in points.tolist()]])


def _has_same_shape(first: Prompt, second: Prompt) -> bool:
    """Whether two prompts differ at most in their correction points."""
    same_calipers = np.array_equal(np.asarray(first.calipers), np.asarray(second.calipers))
    return first.box == second.box and first.tight == second.tight and same_calipers


def _revised_prompt(current: Outline | None, marked: Prompt) -> Prompt:
    """What to outline.

    A moved box or caliper starts afresh. New points alone correct the outline that is there: one that was followed,
    painted or loaded becomes the prompt's `mask`, so that it stays as it is away from the points.
    """
    if current is None:
        return marked
    before = current.prompt or Prompt()
    has_shape = marked.box is not None or marked.calipers is not None
    if has_shape and not _has_same_shape(before, marked):
        return marked
    if current.provenance is Provenance.OUTLINED and before.mask is not None:
        return dataclasses.replace(marked, mask=before.mask)
    if current.provenance is Provenance.OUTLINED and has_shape:
        return marked
    # The earlier points have had their say, and would undo whatever was painted since.
    inside, outside = _without(marked.inside, before.inside), _without(marked.outside, before.outside)
    if has_shape and not len(inside) + len(outside):
        return marked
    return dataclasses.replace(marked, mask=current.mask, inside=inside, outside=outside)


@dataclass(frozen=True, eq=False)
class Outlined:
    """A new outline, and the method's whole answer that it was made from."""

    outline: Outline
    result: Result


def outline_again(
    image: Image,
    frame: Frame,
    current: Outline | None,
    marked: Prompt,
    recipe: Recipe,
    progress: Progress = no_progress,
) -> Outlined:
    """The outline for a frame that may have one already, given the box, calipers and points as they now stand."""
    prompt = _revised_prompt(current, marked)
    if current is None or prompt.mask is None:
        result = run_method(image, frame, prompt, recipe, progress)
        return Outlined(outline_of(result, prompt), result)
    # The box or calipers stay with a correction, and have no say in it.
    points_only = Prompt(mask=prompt.mask, inside=prompt.inside, outside=prompt.outside)
    result = run_method(image, frame, points_only, recipe, progress)
    doubt = _inherited_doubt(current, result.mask) or result.review_reason
    return Outlined(dataclasses.replace(outline_of(result, prompt), doubt=doubt), result)


def outline_structure(image: Image, frame: Frame, box: Box, progress: Progress = no_progress) -> np.ndarray:
    """The mask of a vessel, the trachea or another structure to avoid, from a box round it.

    It never covers less than the ellipse that fills the box: too small an outline would call a path clear that is not.
    """
    result = run_method(image, frame, Prompt(box=box), Recipe(Organ.LESION), progress)
    on_image = Box(result.box)
    mask = result.mask.copy()
    # A box that reaches past the image has a wider ellipse at the image's edge than its clipped part has.
    mask[on_image.slices] |= _ellipse(box, on_image) | _ellipse(on_image, on_image)
    return mask


def _ellipse(box: Box, part: Box) -> np.ndarray:
    """Which pixels of `part` lie in the ellipse that fills a box."""
    axes = zip(np.ogrid[part.slices], box.centre, box.size / 2, strict=True)
    return np.asarray(sum(((indices + 0.5 - middle) / radius) ** 2 for indices, middle, radius in axes) <= 1)
