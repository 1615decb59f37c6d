"""Follows a lesion through a cine loop from one box."""

import itertools
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sonocut.crop.box import slices
from sonocut.crop.checks import checked_box, checked_image, checked_points
from sonocut.crop.grey import to_grey
from sonocut.errors import SonoCutError
from sonocut.methods.doubt import contrast
from sonocut.motion import Template
from sonocut.result import Result

_RENEW_BELOW = 0.75
_LOST_BELOW = 0.3
_log = logging.getLogger(__name__)


class _LostError(SonoCutError):
    pass


def _contrast(frame: np.ndarray, result: Result) -> float:
    part = slices(result.box)
    return contrast(to_grey(frame[part]), result.mask[part])


class Track(Iterator[Result]):
    """One `Result` a frame. When it ends early, `lost` says why."""

    def __init__(
        self, frames: Iterable[ArrayLike], box: ArrayLike, segment: Callable[..., Result], options: dict[str, Any]
    ) -> None:
        self.lost = ""
        self._segment, self._options = segment, options
        self._results = self._follow(iter(frames), box)

    def __next__(self) -> Result:
        return next(self._results)

    def _outline(self, frame: np.ndarray, box: np.ndarray, first_box: np.ndarray) -> Result:
        """Segment in the moved box, with the correction points and the known area carried along."""
        options, zoom = dict(self._options), (box[2] - box[0]) / (first_box[2] - first_box[0])
        for name in options.keys() & {"inside", "outside"}:
            moved = (checked_points(options[name], 2, f"The {name} points") + 0.5 - first_box[:2]) * zoom + box[:2]
            options[name] = moved[((moved >= 0) & (moved < frame.shape[:2])).all(1)] - 0.5
        if options.get("expected_area") is not None:
            options["expected_area"] = np.multiply(options["expected_area"], zoom**2)
        return self._segment(frame, checked_box(box, frame.shape[:2]), **options)

    def _follow(self, frames: Iterator[ArrayLike], corners: ArrayLike) -> Iterator[Result]:
        if (start := next(frames, None)) is None:
            raise SonoCutError("The cine has no frames.")
        if np.size(corners) != 4:
            raise SonoCutError("Following a lesion needs a box of four numbers: time is not depth.")
        previous, clipped = checked_image(start, corners)
        first = self._segment(previous, clipped, **self._options)
        yield first
        box = first_box = np.array(clipped, float)
        template, first_contrast = Template(previous, box), _contrast(previous, first)
        for index, frame in zip(itertools.count(1), map(np.asarray, frames)):
            if frame.shape != previous.shape:
                raise SonoCutError(
                    f"Frame {index} has shape {frame.shape}, but the frames before it have {previous.shape}."
                )
            # The user's box moves with the tissue. A box refitted to each outline would feed on its own errors.
            moved, likeness = template.match(frame, box)
            if likeness < _RENEW_BELOW:
                template = Template(previous, box)
                moved, likeness = template.match(frame, box)
            try:
                if likeness < _LOST_BELOW:
                    raise _LostError("The picture in the box no longer matches the frame before.")
                centre = (moved[:2] + moved[2:]) / 2
                if (centre < 0).any() or (centre > frame.shape[:2]).any():
                    raise _LostError("It moved off the frame.")
                result = self._outline(frame, moved, first_box)
                if result.mask.sum() < 0.15 * first.mask.sum():
                    raise _LostError("Its outline shrank to almost nothing.")
                if abs(first_contrast) > 0.8 and _contrast(frame, result) / first_contrast < 0.35:
                    raise _LostError("It no longer stands out from the tissue.")
                if (
                    first.presence is not None
                    and result.presence is not None
                    and result.presence < 0.15 * first.presence
                ):
                    raise _LostError("The box now looks like plain tissue.")
            except SonoCutError as error:
                self.lost = f"The lesion left the plane after {index} frame{'s' * (index > 1)}. {error}"
                _log.warning(self.lost)
                return
            yield result
            previous, box = frame, moved


def track(frames: Iterable[ArrayLike], box: ArrayLike, segment: Callable[..., Result], **options: Any) -> Track:
    """Yield one result a frame, until the lesion is lost.

    `box` is on the first frame, and `segment` is `segment_fibroid` or `segment_nodule`. `options` go
    to it; correction points among them are on the first frame and move with the lesion.
    """
    return Track(frames, box, segment, options)


def track_both_ways(
    frames: Sequence[np.ndarray] | np.ndarray,
    start: int,
    box: ArrayLike,
    segment: Callable[..., Result],
    lost: list[str],
    **options: Any,
) -> Iterator[tuple[int, Result]]:
    """Frame numbers and results, from the frame `start` to the last and then back to the first.

    Losses are added to `lost`.
    """
    for way, order in (("forwards", range(start, len(frames))), ("backwards", range(start, -1, -1))):
        followed = track((frames[index] for index in order), box, segment, **options)
        for index, result in zip(order, followed, strict=False):
            if index != start or way == "forwards":
                yield index, result
        if followed.lost:
            lost.append(f"Going {way} from frame {start}: {followed.lost}")
