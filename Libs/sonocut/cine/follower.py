"""Carries one lesion's outline from frame to frame, in one direction.

The outline of a key frame is moved with the tissue, and the method outlines the new frame from there. A key frame
serves for as long as the picture resembles it, so errors cannot pile up while the probe is still. In a sweep the
picture keeps changing and every frame becomes the next one's key, so the outline can grow, shrink and change shape.
A frame that is all but the same as the last one outlined just takes that outline, moved. So does every other frame
while the picture changes slowly and the lesion keeps its size.
While the user's own frame is the key, what they changed on it is changed on its neighbours too.
"""

import copy
import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from sonocut.abilities import abilities
from sonocut.blas import one_thread
from sonocut.cine.edits import Edits
from sonocut.cine.ending import Evidence, LostError, Watch
from sonocut.cine.motion import Motion, Template, box_at, centre_of
from sonocut.crop.box import Box
from sonocut.crop.grey import to_grey
from sonocut.errors import NoOutlineError, SonoCutError
from sonocut.kinds import Organ
from sonocut.prompt import Neighbour
from sonocut.result import Result
from sonocut.segment import Segmenter
from sonocut.settings import DEFAULT_METHOD
from sonocut.task import box_with_room

_RENEW_BELOW = 0.8
"""A frame that is less like the key frame than this becomes the key."""
_LEAP_BELOW = 0.7
"""A frame that is less like the key frame than this may show a lesion that has outgrown the key's outline."""
_LAGS_FROM = 1.1
"""There, a fresh outline with this many times the area takes the place of one that is not shrinking."""
_SAME_FROM = 0.98
"""A frame that is this like the last one outlined is not outlined again."""
_NEARLY_SAME_FROM = 0.9
"""Nor is one that is this like it and comes straight after it, while the lesion's size is steady."""
_STEADY_WITHIN = 0.1
"""It is steady if the last two outlines differ in area by less than this share."""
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
_FRESH_ROOM = 0.5
"""On each side of the outline, as a share of its extent."""
_MAY_HAVE_ENDED = "The lesion may have ended before this frame."


@dataclass(frozen=True, eq=False)
class _Key:
    """The frame that later ones are compared with."""

    template: Template
    mask: np.ndarray
    extent: Box
    doubt: str
    """The frames that start from a doubted outline share its doubt."""
    edits: Edits | None = None
    """The user's, if this is the frame that they outlined."""

    def passed_on_to(self, result: Result, motion: Motion) -> Result:
        """A similar frame's result, with this frame's edits and doubt."""
        mask = result.mask if self.edits is None else self.edits.applied_to(result.mask, motion)
        return dataclasses.replace(result, mask=mask, review_reason=result.review_reason or self.doubt)


@dataclass(frozen=True, eq=False)
class _Outlined:
    """The last frame that the method outlined."""

    motion: Motion
    """From the key frame to it."""
    result: Result
    extent: Box

    @property
    def area(self) -> int:
        """In pixels."""
        return int(np.count_nonzero(self.result.mask[self.extent.slices]))


def _box_on_frame(box: np.ndarray, shape: tuple[int, ...]) -> Box:
    """In whole pixels, and large enough to outline in."""
    return box_with_room(Box(box.round()).clipped(shape), 0, shape)


def _with_box_round(result: Result, extent: Box) -> Result:
    """The result, with its box widened where the outline passes it."""
    box = Box(result.box)
    holding_outline = Box.from_corners(np.minimum(box.low, extent.low), np.maximum(box.high, extent.high))
    return dataclasses.replace(result, box=holding_outline)


def _moved(mask: np.ndarray, extent: Box, motion: Motion) -> np.ndarray:
    moved = motion.move_mask(mask, extent)
    centre = centre_of(motion.end)
    if (centre < 0).any() or (centre > mask.shape).any() or not moved.any():
        raise LostError("It moved off the frame.")
    return moved


class Follower:
    """Starts from one frame's outline, and outlines each frame that it is given next."""

    def __init__(
        self,
        frame: np.ndarray,
        mask: np.ndarray,
        segment: Segmenter,
        options: Mapping[str, Any],
        box: Box | None = None,
        doubt: str = "",
    ) -> None:
        """`options` go to `segment`; a known area among them is the first frame's, as are `box` and `doubt`."""
        self._segment = segment
        self._options = {**options, "is_one_of_many": True}
        self._shape = frame.shape
        extent = Box.around(mask)
        self._box_ratio = np.full(2, _USUAL_BOX_RATIO)
        self._box = self._box_round(extent)
        if box is not None:
            self._box_ratio = np.clip(box.size / extent.size, *_BOX_RATIO_LIMITS)
            self._box = np.array(box, float)

        self._last: _Outlined | None = None
        self._may_skip = False
        self._watch = Watch(frame, mask)
        self._first_area = np.count_nonzero(mask)

        # A known area is one frame's. A method that cannot do without one is given it as the lesion changes.
        self._known_area = self._options.pop("expected_area", None)
        if not abilities(Organ.FIBROID, options.get("method", DEFAULT_METHOD)).needs_area:
            self._known_area = None

        self._key = _Key(Template(frame, self._box), mask, extent, doubt)
        self._note_edits(frame)

    def _note_edits(self, frame: np.ndarray) -> None:
        """Let the method outline the first frame too, to learn what the user wanted otherwise."""
        standstill = self._key.template.standstill()
        try:
            own = self._run_method(frame, standstill)
        except LostError:
            return
        self._key = dataclasses.replace(self._key, edits=Edits.between(own.mask, self._key.mask))
        users = dataclasses.replace(own, mask=self._key.mask, review_reason=self._key.doubt or own.review_reason)
        self._last = _Outlined(standstill, users, self._key.extent)

    def twin(self) -> "Follower":
        """Another follower that goes on from here, as one does each way from an outlined frame."""
        twin = copy.copy(self)
        twin._watch = copy.copy(self._watch)
        return twin

    def _box_round(self, extent: Box) -> np.ndarray:
        return box_at(extent.centre, extent.size * self._box_ratio)

    def _motion_to(self, frame: np.ndarray) -> Motion:
        motion = self._key.template.match(frame, self._box)
        if motion.likeness < _UNRELATED_BELOW:
            return dataclasses.replace(motion, end=self._box)
        return motion

    def _run_method(self, frame: np.ndarray, motion: Motion) -> Result:
        shape = frame.shape[:2]
        moved = _moved(self._key.mask, self._key.extent, motion)
        options = dict(self._options)
        options["neighbour"] = Neighbour(moved, float(np.interp(motion.likeness, _LIKENESSES, _SLACKS)))
        if self._known_area is not None:
            options["expected_area"] = np.multiply(self._known_area, np.count_nonzero(moved) / self._first_area)
        box = _box_on_frame(motion.end, shape)
        if motion.likeness < _RENEW_BELOW and not np.ptp(to_grey(frame[box.slices])):
            raise LostError("The frame is blank there.")
        try:
            return self._segment(frame, box, **options)
        except NoOutlineError as error:
            raise LostError(str(error)) from error

    def _afresh(self, frame: np.ndarray, carried_on: Result) -> Result | None:
        """The network's outline in a wide box, unswayed by the last one. The lesion may have changed suddenly."""
        if carried_on.presence is None:
            return None
        box = box_with_room(Box.around(carried_on.mask), _FRESH_ROOM, carried_on.mask.shape)
        fresh = self._segment(frame, box, **self._options)
        return fresh if (fresh.mask & carried_on.mask).any() else None

    def _confirmed(self, frame: np.ndarray, result: Result) -> Result:
        """The result or a better one, if the lesion is still there."""
        evidence = Evidence.of(frame, result.mask, result.presence)
        was_convinced = self._watch.is_convinced(evidence)
        if (result.needs_review or not was_convinced) and (fresh := self._afresh(frame, result)):
            fresh_evidence = Evidence.of(frame, fresh.mask, fresh.presence)
            is_better = not was_convinced or not fresh.needs_review
            if is_better and self._watch.is_convinced(fresh_evidence):
                result, evidence = fresh, fresh_evidence
        self._watch.check_evidence(evidence)
        if self._watch.is_convinced(evidence):
            return result
        return dataclasses.replace(result, review_reason=_MAY_HAVE_ENDED)

    def _caught_up(self, frame: np.ndarray, result: Result) -> Result:
        """The result or a fresh, larger one. The key frame's outline holds back a lesion that grows fast."""
        area = np.count_nonzero(result.mask)
        if result.needs_review or area < np.count_nonzero(self._key.mask):
            return result
        fresh = self._afresh(frame, result)
        if fresh is None or fresh.needs_review or np.count_nonzero(fresh.mask) < _LAGS_FROM * area:
            return result
        return fresh

    def _carried(self, motion: Motion) -> Result | None:
        """The last outline, moved, if the picture has hardly changed since. A method's stages cannot be moved."""
        if self._last is None or self._last.result.stages:
            return None
        onwards = self._last.motion.onwards_to(motion)
        least_likeness = _NEARLY_SAME_FROM if self._may_skip else _SAME_FROM
        if onwards.likeness < least_likeness:
            return None
        mask = _moved(self._last.result.mask, self._last.extent, onwards)
        carried = dataclasses.replace(self._last.result, mask=mask, box=_box_on_frame(motion.end, mask.shape))
        return _with_box_round(carried, Box.around(mask))

    def _outlined(self, frame: np.ndarray, motion: Motion) -> Result:
        """The method's outline. Its frame becomes the key if the picture has changed much."""
        result = self._run_method(frame, motion)
        if motion.likeness < _LEAP_BELOW:
            result = self._caught_up(frame, result)
        has_changed = motion.likeness < _RENEW_BELOW
        result = self._confirmed(frame, result) if has_changed else self._key.passed_on_to(result, motion)
        extent = Box.around(result.mask)
        self._watch.check_size(result.mask, extent)
        outlined = _Outlined(motion, result, extent)
        self._may_skip = self._last is not None and abs(outlined.area / self._last.area - 1) < _STEADY_WITHIN
        self._last = outlined
        if has_changed:
            self._box = motion.end + _REFIT * (self._box_round(extent) - motion.end)
            self._key = _Key(Template(frame, self._box), result.mask, extent, result.review_reason)
            self._last = _Outlined(self._key.template.standstill(), result, extent)
        return _with_box_round(result, extent)

    def step(self, frame: np.ndarray) -> Result:
        """The outline on the next frame. Raises `LostError` if the lesion is not there."""
        if frame.shape != self._shape:
            raise SonoCutError(f"A frame has shape {frame.shape}, but the frames before it have {self._shape}.")
        with one_thread():
            motion = self._motion_to(frame)
            self._box = motion.end
            carried = self._carried(motion)
            self._may_skip = False  # only a new outline can allow it again
            return carried or self._outlined(frame, motion)
