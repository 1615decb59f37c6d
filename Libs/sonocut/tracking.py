"""Follows a lesion through a cine: onwards from a prompt on the first frame, or both ways from outlined frames."""

import itertools
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sonocut.cine.ending import LostError
from sonocut.cine.follower import Follower
from sonocut.crop.box import Box
from sonocut.crop.checks import checked_mask, checked_pixels, numbers
from sonocut.errors import SonoCutError
from sonocut.result import Result
from sonocut.segment import Segmenter

Frames = Sequence[np.ndarray] | np.ndarray

_FIRST_FRAME_ONLY = ("tight", "calipers", "mask", "inside", "outside")
_NO_FRAMES = "The cine has no frames."
_log = logging.getLogger(__name__)


def _ending(frames_reached: int, error: LostError) -> str:
    frames = "frame" if frames_reached == 1 else "frames"
    return f"The lesion left the plane after {frames_reached} {frames}. {error}"


class Track(Iterator[Result]):
    """One `Result` a frame. When it ends early, `lost` says why."""

    def __init__(
        self, frames: Iterable[ArrayLike], box: ArrayLike | None, segment: Segmenter, options: dict[str, Any]
    ) -> None:
        self.lost = ""
        self._results = self._follow(map(np.asarray, frames), box, segment, options)

    def __next__(self) -> Result:
        return next(self._results)

    def _follow(
        self, frames: Iterator[np.ndarray], box: ArrayLike | None, segment: Segmenter, options: dict[str, Any]
    ) -> Iterator[Result]:
        first_frame = next(frames, None)
        if first_frame is None:
            raise SonoCutError(_NO_FRAMES)
        if box is not None and numbers(box, "The box").size != 4:
            raise SonoCutError("Following a lesion needs a box of four numbers: time is not depth.")
        first = segment(first_frame, box, **options)
        yield first

        later_options = {name: value for name, value in options.items() if name not in _FIRST_FRAME_ONLY}
        has_loose_box = box is not None and not options.get("tight")
        first_box = Box(first.box) if has_loose_box else None
        later_options["method"] = first.method
        follower = Follower(first_frame, first.mask, segment, later_options, first_box, first.review_reason)
        for reached, frame in enumerate(frames, start=1):
            try:
                yield follower.step(frame)
            except LostError as error:
                self.lost = _ending(reached, error)
                _log.warning(self.lost)
                return


def track(frames: Iterable[ArrayLike], box: ArrayLike | None, segment: Segmenter, **options: Any) -> Track:
    """Yield one result a frame, until the lesion is lost.

    `box` is on the first frame, and `segment` is `segment_fibroid` or `segment_nodule`. `options` go to it. Those
    that say where the lesion is (`tight`, `calipers`, `mask`, `inside` and `outside`) are about the first frame.
    """
    return Track(frames, box, segment, options)


def _checked_anchors(frames: Frames, anchors: Mapping[int, ArrayLike]) -> dict[int, np.ndarray]:
    if not len(frames):
        raise SonoCutError(_NO_FRAMES)
    if not anchors:
        raise SonoCutError("Outline the lesion on one frame before following it.")
    checked = {}
    for number, mask in anchors.items():
        if number not in range(len(frames)):
            raise SonoCutError(f"There is no frame {number}: the cine has frames 0 to {len(frames) - 1}.")
        outline = checked_mask(mask)
        shape = checked_pixels(frames[number], 2).shape[:2]
        if outline.shape != shape:
            raise SonoCutError(f"The outline of frame {number} has shape {outline.shape}, but the frame has {shape}.")
        checked[int(number)] = outline
    return checked


class _Run:
    """Following away from one anchor, which can be taken up again where it paused."""

    def __init__(self, frames: Frames, anchor: int, direction: int, follower: Follower) -> None:
        self._frames = frames
        self._anchor = anchor
        self._direction = direction
        self._follower = follower
        self.reached = anchor
        self.lost = ""

    def to(self, last: int) -> Iterator[tuple[int, Result]]:
        """Outline each frame up to and including `last`, unless the lesion is lost first."""
        while not self.lost and (last - self.reached) * self._direction > 0:
            number = self.reached + self._direction
            try:
                result = self._follower.step(np.asarray(self._frames[number]))
            except LostError as error:
                way = "forwards" if self._direction > 0 else "backwards"
                self.lost = f"Going {way} from frame {self._anchor}: {_ending(abs(number - self._anchor), error)}"
            else:
                self.reached = number
                yield number, result


class Following(Iterator[tuple[int, Result]]):
    """The number and the `Result` of each frame that is reached. `lost` gains a sentence wherever the lesion ends."""

    def __init__(
        self, frames: Frames, anchors: Mapping[int, ArrayLike], segment: Segmenter, options: dict[str, Any]
    ) -> None:
        self.lost: list[str] = []
        self._frames = frames
        self._anchors = _checked_anchors(frames, anchors)
        self._segment = segment
        self._options = options
        self._starts: dict[int, Follower] = {}
        self._results = self._follow()

    def __next__(self) -> tuple[int, Result]:
        return next(self._results)

    def _run_from(self, anchor: int, direction: int) -> _Run:
        if anchor not in self._starts:
            frame = np.asarray(self._frames[anchor])
            self._starts[anchor] = Follower(frame, self._anchors[anchor], self._segment, self._options)
        return _Run(self._frames, anchor, direction, self._starts[anchor].twin())

    def _to_the_end(self, anchor: int, direction: int, last: int) -> Iterator[tuple[int, Result]]:
        if anchor == last:
            return
        run = self._run_from(anchor, direction)
        yield from run.to(last)
        if run.lost:
            self.lost.append(run.lost)

    def _between(self, earlier: int, later: int) -> Iterator[tuple[int, Result]]:
        """Each frame follows the nearer anchor, or the other if the nearer one lost the lesion on the way."""
        forwards = self._run_from(earlier, 1)
        backwards = self._run_from(later, -1)
        yield from forwards.to((earlier + later) // 2)
        yield from backwards.to(forwards.reached + 1)
        yield from forwards.to(backwards.reached - 1)
        if forwards.reached + 1 < backwards.reached:
            self.lost += [forwards.lost, backwards.lost]

    def _follow(self) -> Iterator[tuple[int, Result]]:
        numbers_in_order = sorted(self._anchors)
        for earlier, later in itertools.pairwise(numbers_in_order):
            if later > earlier + 1:
                yield from self._between(earlier, later)
        yield from self._to_the_end(numbers_in_order[-1], 1, len(self._frames) - 1)
        yield from self._to_the_end(numbers_in_order[0], -1, 0)


def follow(frames: Frames, anchors: Mapping[int, ArrayLike], segment: Segmenter, **options: Any) -> Following:
    """Outline the other frames of a cine, both ways from those that are outlined.

    `anchors` gives the mask of each frame that the user outlined or corrected, by frame number from 0. `segment` is
    `segment_fibroid` or `segment_nodule`, and `options` go to it.
    """
    return Following(frames, anchors, segment, options)
