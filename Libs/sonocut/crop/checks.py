"""Checking a user's image, box, spacing, points and masks."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from sonocut.crop.box import Box
from sonocut.crop.grey import to_grey
from sonocut.errors import SonoCutError

MAX_SIDE = 16384
MAX_VOXELS = 2**30
MIN_BOX = 8
"""Pixels across."""
MIN_BOX_SLICES = 3
MIN_SPACING_MM = 1e-4
MAX_SPACING_MM = 100
MAX_CHANNELS = 4
"""A last axis of up to this length is colour."""

_REAL_KINDS = "buif"
"""numpy's letters for bool, unsigned, signed and floating-point arrays."""
_GLANCE = 32
"""A first look at a box reads about this many pixels along each axis."""


def numbers(values: Any, what: str) -> np.ndarray:
    """Finite floats, or an error that names `what`."""
    try:
        array = np.asarray(values, float)
    except (TypeError, ValueError):
        raise SonoCutError(f"{what} must be given as numbers, not {values!r}.") from None
    if not np.isfinite(array).all():
        raise SonoCutError(f"{what} must be given as finite numbers, not {values!r}.")
    return array


def check_size(shape: Sequence[int]) -> None:
    """Refuse an image that is empty or beyond the limits."""
    size = " x ".join(map(str, shape))
    if 0 in shape:
        raise SonoCutError(f"The image is empty ({size} pixels).")
    if max(shape) > MAX_SIDE or math.prod(shape) > MAX_VOXELS:
        raise SonoCutError(f"The image is too large ({size}): the limits are {MAX_SIDE} pixels a side and 2^30 in all.")


def checked_box(corners: Any, shape: Sequence[int]) -> Box:
    """The box in whole pixels, clipped to an image of this shape."""
    low, high = numbers(corners, "The box").round().reshape(2, -1)
    if (high <= low).any():
        raise SonoCutError("The box has no size: each upper corner must be greater than the lower one.")
    box = Box.from_corners(np.clip(low, 0, shape), np.clip(high, 0, shape))
    is_volume = len(shape) == 3
    if not box.size.all():
        slice_count = f", with {shape[0]} slices" if is_volume else ""
        raise SonoCutError(
            f"The box lies outside the image, which is {shape[-1]} pixels wide and {shape[-2]} high{slice_count}."
        )
    sides = np.sort(box.size)
    if sides[-2] < MIN_BOX or sides[0] < MIN_BOX_SLICES:
        size = " x ".join(str(side) for side in box.size[::-1])
        slice_count = f" and {MIN_BOX_SLICES} slices" if is_volume else ""
        raise SonoCutError(
            f"The box is too small: it covers {size} pixels of the image, and needs {MIN_BOX} across{slice_count}."
        )
    return box


def checked_pixels(image: Any, ndim: int) -> np.ndarray:
    """A frame (`ndim` 2) or a volume (3) as an array, with or without a last axis of colour."""
    pixels = np.asarray(image)
    if pixels.dtype.kind not in _REAL_KINDS:
        raise SonoCutError("The image must be an array of real numbers. To open a file, use sonocut.read_scan.")
    check_size(pixels.shape[:ndim] or (1,))
    has_colour = pixels.ndim == ndim + 1 and 1 <= pixels.shape[-1] <= MAX_CHANNELS
    if pixels.ndim != ndim and not has_colour:
        raise SonoCutError(
            f"An image of shape {pixels.shape} does not suit a box of {2 * ndim} numbers. "
            f"Four numbers mean one frame and six a volume; a last axis of up to {MAX_CHANNELS} is colour."
        )
    return pixels


def _check_not_blank(pixels: np.ndarray, box: Box) -> None:
    part = pixels[box.slices]
    # A glance settles nearly every image, and spares a large box a full pass.
    strides = tuple(slice(None, None, side // _GLANCE + 1) for side in part.shape[: box.ndim])
    if np.ptp(to_grey(part[strides], box.ndim)) or np.ptp(to_grey(part, box.ndim)):
        return
    if not np.isfinite(part).any():
        raise SonoCutError("The image holds no numbers in the box: every pixel is NaN or infinite.")
    raise SonoCutError("The image is blank in the box: every pixel has the same value.")


def checked_image(image: Any, corners: Any) -> tuple[np.ndarray, Box]:
    """The image as an array, and the box clipped to it."""
    values = numbers(corners, "The box")
    if values.shape not in ((4,), (6,)):
        raise SonoCutError(f"The box needs four numbers for a frame or six for a volume, not {corners!r}.")
    ndim = len(values) // 2
    pixels = checked_pixels(image, ndim)
    box = checked_box(values, pixels.shape[:ndim])
    _check_not_blank(pixels, box)
    return pixels, box


def checked_spacing(spacing: Any, ndim: int) -> tuple[float, ...] | None:
    """Millimetres a pixel on each axis, or None. One number stands for all axes."""
    if spacing is None:
        return None
    steps = numbers(spacing, "The spacing")
    is_possible = (steps >= MIN_SPACING_MM) & (steps <= MAX_SPACING_MM)
    if steps.ndim > 1 or steps.size not in (1, ndim) or not is_possible.all():
        raise SonoCutError(
            f"The spacing must be one or {ndim} numbers from {MIN_SPACING_MM} to {MAX_SPACING_MM} mm, not {spacing!r}."
        )
    return tuple(np.broadcast_to(steps, ndim).tolist())


def checked_points(points: Any, ndim: int, what: str) -> np.ndarray:
    """Points as rows of `ndim` indices."""
    array = numbers(() if points is None else points, what)
    if array.size and (array.ndim not in (1, 2) or array.shape[-1] != ndim):
        raise SonoCutError(f"{what} must have {ndim} coordinates each, not {points!r}.")
    return array.reshape(-1, ndim)


def checked_mask(mask: Any) -> np.ndarray:
    """A 2D or 3D mask that is not empty."""
    array = np.asarray(mask)
    if array.ndim not in (2, 3) or array.dtype.kind not in _REAL_KINDS:
        raise SonoCutError(f"A mask must be a 2D or 3D array of numbers, not one of shape {array.shape}.")
    if array.dtype != bool:
        array = array > 0
    if not array.any():
        raise SonoCutError("The outline is empty.")
    return array
