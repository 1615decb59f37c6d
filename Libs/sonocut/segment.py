"""The two entry points: check the input, run a method, and turn its field into a mask."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sonocut.crop.box import Box
from sonocut.crop.checks import checked_image, checked_points, checked_spacing, numbers
from sonocut.errors import SonoCutError
from sonocut.kinds import Organ
from sonocut.methods.choose import find
from sonocut.methods.finish import to_mask
from sonocut.prompt import Prompt
from sonocut.result import Progress, Result, Task, no_progress
from sonocut.settings import DEFAULT_METHOD, resolve


def segment_fibroid(
    image: ArrayLike,
    box: ArrayLike,
    *,
    method: str = DEFAULT_METHOD,
    spacing: ArrayLike | None = None,
    expected_area: float | Sequence[float] | None = None,
    inside: ArrayLike = (),
    outside: ArrayLike = (),
    progress: Progress = no_progress,
    **settings: Any,
) -> Result:
    """Outline the uterine fibroid in a box.

    `box` is (row0, col0, row1, col1), half-open; six numbers mean a volume (slice, row, col).
    `spacing` (mm) and the correction points `inside` and `outside` follow the array's axes.
    `expected_area` is the known area in mm², or in pixels without `spacing`; for a volume it is the
    middle slice's. `method="paper"` (Xu 2015) needs it, and takes one for each of several tumours.
    Further keywords are the settings in `sonocut.settings`.

    >>> from sonocut import compare, phantoms
    >>> scan = phantoms.fibroid()
    >>> compare(segment_fibroid(scan.image, scan.box).mask, scan.mask).iou > 0.9
    True
    """
    return _segment("fibroid", image, box, method, spacing, expected_area, (inside, outside), progress, settings)


def segment_nodule(
    image: ArrayLike,
    box: ArrayLike,
    *,
    method: str = DEFAULT_METHOD,
    spacing: ArrayLike | None = None,
    inside: ArrayLike = (),
    outside: ArrayLike = (),
    progress: Progress = no_progress,
    **settings: Any,
) -> Result:
    """Outline the thyroid nodule in a box. `method="paper"` is Zhao 2013; the rest is as in `segment_fibroid`."""
    return _segment("nodule", image, box, method, spacing, None, (inside, outside), progress, settings)


def outline_prompt(
    organ: Organ,
    image: ArrayLike,
    prompt: Prompt,
    *,
    method: str = DEFAULT_METHOD,
    spacing: ArrayLike | None = None,
    expected_area: float | Sequence[float] | None = None,
    progress: Progress = no_progress,
    **settings: Any,
) -> Result:
    """Outline a lesion of either organ."""
    points = (prompt.inside, prompt.outside)
    return _segment(organ, image, prompt.box or (), method, spacing, expected_area, points, progress, settings)


SEGMENTERS: dict[str, Any] = {"fibroid": segment_fibroid, "nodule": segment_nodule}


def _pixel_points(points: tuple[ArrayLike, ArrayLike], shape: Sequence[int]) -> list[np.ndarray]:
    checked = []
    for given, name in zip(points, ("inside", "outside"), strict=True):
        pixels = np.floor(checked_points(given, len(shape), f"The {name} points") + 0.5)
        if ((pixels < 0) | (pixels >= shape)).any():
            raise SonoCutError(f"An {name} point lies off the image.")
        checked.append(pixels.astype(int))
    if set(map(tuple, checked[0])) & set(map(tuple, checked[1])):
        raise SonoCutError("An inside point and an outside point lie on the same pixel.")
    return checked


def _holding(box: Box, points: np.ndarray, shape: Sequence[int]) -> Box:
    """The box, with each side that an inside point lies beyond moved a little past that point."""
    low, high = np.reshape(box, (2, -1))
    room = (high - low) // 16 + 1
    for point in points:
        low = np.where(point < low, np.maximum(point - room, 0), low)
        high = np.where(point >= high, np.minimum(point + 1 + room, shape), high)
    return Box.from_corners(low, high)


def _segment(
    organ: str,
    image: ArrayLike,
    corners: ArrayLike,
    method: str,
    spacing: ArrayLike | None,
    expected_area: ArrayLike | None,
    points: tuple[ArrayLike, ArrayLike],
    progress: Progress,
    given: dict[str, Any],
) -> Result:
    settings = resolve(organ, method, given)
    pixels, box = checked_image(image, corners)
    shape = pixels.shape[: len(box) // 2]
    steps = checked_spacing(spacing, len(shape)) or (1.0,) * len(shape)
    inside, outside = _pixel_points(points, shape)
    if method == "paper" and len(inside) + len(outside):
        raise SonoCutError("The paper method takes no correction points. Remove them, or choose learned or ncut.")
    areas = numbers(() if expected_area is None else expected_area, "The expected area").ravel() / (
        steps[-2] * steps[-1]
    )
    if (areas <= 0).any():
        raise SonoCutError(f"The expected area must be above 0, not {expected_area!r}.")
    if len(areas) > 1 and method != "paper":
        raise SonoCutError("Only the paper method finds several tumours in one box. Give each tumour a box of its own.")
    box = _holding(box, inside, shape)
    task = Task(organ, method, pixels, box, steps, inside, outside, tuple(areas.tolist()), settings, progress)
    progress(0.0)
    finding = find(task)
    mask = to_mask(finding, task)
    progress(1.0)
    return Result(mask, box, method, settings, finding.doubt, finding.presence, finding.stages)
