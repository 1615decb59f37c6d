"""From a prompt, or from an edit by hand, to an outline."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sonocut.crop.box import Box
from sonocut.crop.checks import checked_box
from sonocut.kinds import Method, Organ, Provenance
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

    def options(self, spacing: tuple[float, ...] | None) -> dict[str, Any]:
        """The keywords for `sonocut.segment`, on an image with this spacing."""
        options = {"method": self.method, "spacing": spacing, **self.settings}
        expected_area = self.known_size.expected_area(is_calibrated=spacing is not None)
        if expected_area is not None:
            options["expected_area"] = expected_area
        return options


def _extent(prompt: Prompt, shape: tuple[int, ...]) -> Box:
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
    spacing = image.calibration(_extent(prompt, shape)).spacing
    organ = ORGANS[recipe.organ].outlined_as
    return outline_prompt(organ, pixels, prompt, progress=progress, **recipe.options(spacing))


def outline_of(result: Result, prompt: Prompt, provenance: Provenance = Provenance.OUTLINED) -> Outline:
    """What a view keeps of a method's answer."""
    return Outline(result.mask, provenance, prompt, Method(result.method), result.settings, result.review_reason)


def outline(image: Image, frame: Frame, prompt: Prompt, recipe: Recipe, progress: Progress = no_progress) -> Outline:
    """Outline a lesion on one frame, or in the volume if `frame` is None."""
    return outline_of(run_method(image, frame, prompt, recipe, progress), prompt)


def edited(before: Outline, mask: np.ndarray) -> Outline:
    """The outline after the user has changed its mask by hand. A doubt stays until most of the outline is new."""
    shared = np.count_nonzero(before.mask & mask)
    either = np.count_nonzero(before.mask | mask)
    doubt = before.doubt if shared >= _SAME_OUTLINE_IOU * either else ""
    return dataclasses.replace(before, mask=mask, provenance=Provenance.EDITED, doubt=doubt)
