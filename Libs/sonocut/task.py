"""From what a user gives to a checked `Task`."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sonocut.abilities import Abilities, abilities
from sonocut.calipers import arcs, checked_calipers
from sonocut.crop.box import Box
from sonocut.crop.checks import (
    MIN_BOX,
    checked_image,
    checked_mask,
    checked_pixels,
    checked_points,
    checked_spacing,
    numbers,
)
from sonocut.errors import SonoCutError
from sonocut.prompt import Prompt
from sonocut.result import Task
from sonocut.settings import resolve

_ROOM_PAST_A_POINT = 16
"""A side that is moved to hold a point passes it by the box's size over this."""


@dataclass(frozen=True, eq=False)
class _Place:
    """The image, and where on it the lesion is."""

    pixels: np.ndarray
    box: Box
    tight: bool = False
    calipers: np.ndarray | None = None


def box_with_room(extent: Box, room: float, shape: Sequence[int]) -> Box:
    """A lesion's bounding box with a share of its size added on each side. It is never too small to outline in."""
    least_margin = np.ceil((MIN_BOX - extent.size) / 2).clip(0)
    box = extent.widened(np.maximum(np.round(room * extent.size), least_margin).astype(int))
    # Where the image's edge cuts a small box, the opposite side makes up for it.
    low = np.minimum(box.low, np.subtract(shape, MIN_BOX))
    high = np.maximum(box.high, MIN_BOX)
    return Box.from_corners(low, high).clipped(shape)


def _checked_as(image: ArrayLike, ndim: int, advice: str) -> np.ndarray:
    """The image as a frame or a volume. One of the other kind is refused with the `advice`."""
    pixels = np.asarray(image)
    has_colour = pixels.ndim == ndim + 1 and pixels.shape[-1] <= 4
    if pixels.ndim > 1 and pixels.ndim != ndim and not has_colour:
        raise SonoCutError(f"The image has shape {pixels.shape}. {advice}")
    return checked_pixels(pixels, ndim)


def _place_of_box(image: ArrayLike, prompt: Prompt, able: Abilities) -> _Place:
    pixels, box = checked_image(image, prompt.box)
    if prompt.tight and able.room:
        return _Place(pixels, box_with_room(box, able.room, pixels.shape[: box.ndim]))
    return _Place(pixels, box, bool(prompt.tight))


def _place_of_calipers(image: ArrayLike, prompt: Prompt, able: Abilities) -> _Place:
    pixels = _checked_as(image, 2, "Calipers mark one frame: choose a frame, or give a box for a volume.")
    shape = pixels.shape[:2]
    calipers = checked_calipers(prompt.calipers, shape)
    curve = arcs(calipers).round()
    extent = Box.from_corners(curve.min(axis=0), curve.max(axis=0) + 1)
    pixels, box = checked_image(pixels, box_with_room(extent, able.room, shape))
    return _Place(pixels, box, tight=not able.room, calipers=calipers)


def _place_of_mask(image: ArrayLike, prompt: Prompt) -> _Place:
    mask = checked_mask(prompt.mask)
    advice = f"The outline to correct has shape {mask.shape}, and must have the image's."
    pixels = _checked_as(image, mask.ndim, advice)
    if pixels.shape[: mask.ndim] != mask.shape:
        raise SonoCutError(f"The image has shape {pixels.shape}. {advice}")
    return _Place(pixels, Box.around(mask))


def _place_of(image: ArrayLike, prompt: Prompt, able: Abilities) -> _Place:
    given = [name for name in ("box", "calipers", "mask") if getattr(prompt, name) is not None]
    if len(given) != 1:
        got = " and ".join(given) or "none"
        raise SonoCutError(f"Say where the lesion is with one of a box, calipers or a mask to correct (got {got}).")
    if prompt.calipers is not None:
        return _place_of_calipers(image, prompt, able)
    if prompt.mask is not None:
        return _place_of_mask(image, prompt)
    return _place_of_box(image, prompt, able)


def _pixels_under(points: ArrayLike, side: str, shape: Sequence[int]) -> np.ndarray:
    pixels = np.floor(checked_points(points, len(shape), f"The {side} points") + 0.5)
    if ((pixels < 0) | (pixels >= shape)).any():
        raise SonoCutError(f"An {side} point lies off the image.")
    return pixels.astype(int)


def _correction_points(prompt: Prompt, shape: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """The pixels under the inside points, and those under the outside points."""
    inside = _pixels_under(prompt.inside, "inside", shape)
    outside = _pixels_under(prompt.outside, "outside", shape)
    if set(map(tuple, inside)) & set(map(tuple, outside)):
        raise SonoCutError("An inside point and an outside point lie on the same pixel.")
    return inside, outside


def _areas_in_pixels(expected_area: ArrayLike | None, steps: Sequence[float], able: Abilities) -> tuple[float, ...]:
    if expected_area is None:
        return ()
    areas = numbers(expected_area, "The expected area").ravel()
    if (areas <= 0).any():
        raise SonoCutError(f"The expected area must be above 0, not {expected_area!r}.")
    if len(areas) > 1 and not able.takes_several_areas:
        raise SonoCutError("Only the paper method finds several tumours in one box. Give each tumour a box of its own.")
    pixel_area = steps[-2] * steps[-1]
    if (areas < pixel_area).any():
        raise SonoCutError(
            f"The expected area, {expected_area!r}, is less than one pixel. Check the size and the scale."
        )
    return tuple((areas / pixel_area).tolist())


def holding(box: Box, points: np.ndarray, shape: Sequence[int]) -> Box:
    """The box, with each side that a point lies beyond moved a little past that point."""
    low, high = box.low, box.high
    room = box.size // _ROOM_PAST_A_POINT + 1
    for point in points:
        low = np.where(point < low, point - room, low)
        high = np.where(point >= high, point + 1 + room, high)
    return Box.from_corners(low, high).clipped(shape)


def checked_task(
    organ: str,
    method: str,
    image: ArrayLike,
    prompt: Prompt,
    *,
    spacing: ArrayLike | None,
    expected_area: ArrayLike | None,
    settings: dict[str, Any],
) -> Task:
    """The task for a method, or an error that names what is wrong with the input."""
    able = abilities(organ, method)
    values = resolve(organ, method, settings)
    place = _place_of(image, prompt, able)
    shape = place.pixels.shape[: place.box.ndim]
    steps = checked_spacing(spacing, len(shape)) or (1.0,) * len(shape)
    inside, outside = _correction_points(prompt, shape)
    areas = _areas_in_pixels(expected_area, steps, able)
    box = holding(place.box, inside, shape)
    task = Task(organ, method, place.pixels, box, steps, inside, outside, areas, values)
    if task.has_points and prompt.mask is None and not able.takes_points:
        raise SonoCutError(f"The {method} method takes no correction points. Remove them, or choose learned or ncut.")
    return dataclasses.replace(task, tight=place.tight, calipers=place.calipers)
