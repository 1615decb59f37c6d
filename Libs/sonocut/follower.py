"""Carries one lesion's outline from frame to frame, in one direction.

The outline of a key frame is moved with the tissue, and the method outlines the new frame from there. A key frame
serves for as long as the picture resembles it, so errors cannot pile up while the probe is still. In a sweep the
picture keeps changing and every frame becomes the next one's key, so the outline can grow, shrink and change shape.
"""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from sonocut.blas import one_thread
from sonocut.crop.box import Box
from sonocut.crop.checks import checked_points
from sonocut.crop.grey import to_grey
from sonocut.errors import NoOutlineError, SonoCutError
from sonocut.kinds import Organ
from sonocut.methods.doubt import contrast
from sonocut.methods.finish import within
from sonocut.methods.table import abilities
from sonocut.motion import Motion, Template, box_at, centre_of
from sonocut.prompt import Neighbour
from sonocut.result import Result
from sonocut.segment import Segmenter
from sonocut.settings import DEFAULT_METHOD
from sonocut.task import box_with_room

_RENEW_BELOW = 0.8
"""A frame that is less like the key frame than this becomes the key."""
_UNRELATED_BELOW = 0.3
"""Below this likeness the motion is unknown, and the outline stays where it was."""
_LIKENESSES = (0.5, 0.95)
_SLACKS = (0.8, 0.3)
"""The less alike two frames are, the farther the lesion may be from the key frame's outline."""
_USUAL_BOX_RATIO = 1.5
_BOX_RATIO_LIMITS = (1.25, 2.2)
"""The box's sides over the lesion's."""
_REFIT = 0.7
"""At a new key frame, the box moves this share of the way to where it would fit the outline."""

_LEAST_SIDE_PX = 4
_LEAST_AREA_SHARE = 0.03
"""Of the largest outline so far."""
_LEAST_PRESENCE = 0.3
_CLEAR_CONTRAST = 0.8
_LEAST_CONTRAST_SHARE = 0.35
"""A lesion that stood out clearly on its first frame is gone once it keeps less than this of that contrast."""


class LostError(SonoCutError):
    """The lesion is not on this frame. The text says how that shows."""


@dataclass(frozen=True, eq=False)
class _Key:
    """The frame that later ones are compared with."""

    template: Template
    mask: np.ndarray
    extent: Box
    points: Mapping[str, np.ndarray]
    """The user's correction points, by keyword, if they were placed on this frame."""


def _contrast(frame: np.ndarray, mask: np.ndarray, extent: Box) -> float:
    part = box_with_room(extent, (_USUAL_BOX_RATIO - 1) / 2, mask.shape).slices
    return contrast(to_grey(frame[part]), mask[part])


class Follower:
    """Starts from one frame's outline, and outlines each frame that it is given next."""

    def __init__(
        self,
        frame: np.ndarray,
        mask: np.ndarray,
        segment: Segmenter,
        options: Mapping[str, Any],
        box: Box | None = None,
    ) -> None:
        """`options` go to `segment`; points and a known area among them are the first frame's, as is `box`."""
        self._segment = segment
        self._options = dict(options)
        self._shape = frame.shape
        extent = Box.around(mask)
        self._box_ratio = np.full(2, _USUAL_BOX_RATIO)
        self._box = self._box_round(extent)
        if box is not None:
            self._box_ratio = np.clip(box.size / extent.size, *_BOX_RATIO_LIMITS)
            self._box = np.array(box, float)

        sides = [side for side in ("inside", "outside") if side in options]
        points = {side: checked_points(self._options.pop(side), 2, f"The {side} points") for side in sides}
        self._key = _Key(Template(frame, self._box), mask, extent, points)
        self._first_area = self._largest_area = np.count_nonzero(mask)
        self._first_contrast = _contrast(frame, mask, extent)

        # A known area is one frame's. A method that cannot do without one is given it as the lesion changes.
        self._known_area = self._options.pop("expected_area", None)
        if not abilities(Organ.FIBROID, options.get("method", DEFAULT_METHOD)).needs_area:
            self._known_area = None

    def _box_round(self, extent: Box) -> np.ndarray:
        return box_at(extent.centre, extent.size * self._box_ratio)

    def _motion_to(self, frame: np.ndarray) -> Motion:
        motion = self._key.template.match(frame, self._box)
        if motion.likeness < _UNRELATED_BELOW:
            return dataclasses.replace(motion, end=self._box)
        return motion

    def _outline(self, frame: np.ndarray, motion: Motion) -> Result:
        shape = frame.shape[:2]
        moved = motion.move_mask(self._key.mask, self._key.extent)
        centre = centre_of(motion.end)
        if not moved.any() or (centre < 0).any() or (centre > shape).any():
            raise LostError("It moved off the frame.")
        options = dict(self._options)
        options["neighbour"] = Neighbour(moved, float(np.interp(motion.likeness, _LIKENESSES, _SLACKS)))
        for side, points in self._key.points.items():
            options[side] = within(motion.move_points(points).round(), shape)
        if self._known_area is not None:
            options["expected_area"] = np.multiply(self._known_area, np.count_nonzero(moved) / self._first_area)
        box = box_with_room(Box(motion.end.round()).clipped(shape), 0, shape)
        if not np.ptp(to_grey(frame[box.slices])):
            raise LostError("The frame is blank there.")
        try:
            return self._segment(frame, box, **options)
        except NoOutlineError as error:
            raise LostError(str(error)) from error

    def _check_still_there(self, frame: np.ndarray, result: Result, extent: Box, motion: Motion) -> None:
        area = np.count_nonzero(result.mask[extent.slices])
        self._largest_area = max(self._largest_area, area)
        if extent.size.min() < _LEAST_SIDE_PX or area < _LEAST_AREA_SHARE * self._largest_area:
            raise LostError("Its outline shrank to almost nothing.")
        if motion.likeness >= _RENEW_BELOW:
            return
        if result.presence is not None and result.presence < _LEAST_PRESENCE:
            raise LostError("Its place now looks like plain tissue.")
        if abs(self._first_contrast) > _CLEAR_CONTRAST:
            kept = _contrast(frame, result.mask, extent) / self._first_contrast
            if kept < _LEAST_CONTRAST_SHARE:
                raise LostError("It no longer stands out from the tissue.")

    def step(self, frame: np.ndarray) -> Result:
        """The outline on the next frame. Raises `LostError` if the lesion is not there."""
        if frame.shape != self._shape:
            raise SonoCutError(f"A frame has shape {frame.shape}, but the frames before it have {self._shape}.")
        with one_thread():
            motion = self._motion_to(frame)
            result = self._outline(frame, motion)
        extent = Box.around(result.mask)
        self._check_still_there(frame, result, extent, motion)

        self._box = motion.end
        if motion.likeness < _RENEW_BELOW:
            self._box = motion.end + _REFIT * (self._box_round(extent) - motion.end)
            self._key = _Key(Template(frame, self._box), result.mask, extent, {})
        used = Box(result.box)
        holding_outline = Box.from_corners(np.minimum(used.low, extent.low), np.maximum(used.high, extent.high))
        return dataclasses.replace(result, box=holding_outline)
