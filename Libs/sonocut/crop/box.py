"""Checking a user's image, box, spacing and points."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from sonocut.crop.grey import to_grey
from sonocut.errors import SonoCutError

Box = tuple[int, ...]
"""Half-open: the lower index on each axis, then the upper."""

MAX_SIDE = 16384
MAX_VOXELS = 2**30
MIN_BOX = 8
MIN_BOX_SLICES = 3


def slices(box: Sequence[int]) -> tuple[slice, ...]:
    """The index that cuts the box out of an array."""
    half = len(box) // 2
    return tuple(slice(low, high) for low, high in zip(box[:half], box[half:], strict=True))


def bounds(mask: np.ndarray, margin: int = 0) -> Box:
    """The smallest box round a mask that is not empty, plus a margin where the array has room."""
    low, high = [], []
    for axis, length in enumerate(mask.shape):
        hit = np.flatnonzero(mask.any(tuple(other for other in range(mask.ndim) if other != axis)))
        low.append(max(int(hit[0]) - margin, 0))
        high.append(min(int(hit[-1]) + 1 + margin, length))
        mask = mask[(slice(None),) * axis + (slice(hit[0], hit[-1] + 1),)]
    return (*low, *high)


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


def checked_box(box: Any, shape: Sequence[int]) -> Box:
    """The box in whole pixels, clipped to an image of this shape."""
    low, high = numbers(box, "The box").round().reshape(2, -1)
    if (high <= low).any():
        raise SonoCutError("The box has no size: each upper corner must be greater than the lower one.")
    low, high = np.clip(low, 0, shape), np.clip(high, 0, shape)
    if (high <= low).any():
        raise SonoCutError(
            f"The box lies outside the image, which is {shape[-1]} pixels wide and {shape[-2]} high"
            + (f", with {shape[0]} slices." if len(shape) == 3 else ".")
        )
    sides = np.sort(high - low)
    if sides[-2] < MIN_BOX or sides[0] < MIN_BOX_SLICES:
        size = " x ".join(f"{side:.0f}" for side in (high - low)[::-1])
        raise SonoCutError(
            f"The box is too small: it covers {size} pixels of the image, and needs {MIN_BOX} across"
            + (f" and {MIN_BOX_SLICES} slices." if len(shape) == 3 else ".")
        )
    return tuple(int(value) for value in (*low, *high))


def checked_image(image: Any, box: Any) -> tuple[np.ndarray, Box]:
    """The image as an array, and the box clipped to it."""
    corners = numbers(box, "The box")
    if corners.shape not in ((4,), (6,)):
        raise SonoCutError(f"The box needs four numbers for a frame or six for a volume, not {box!r}.")
    pixels, ndim = np.asarray(image), len(corners) // 2
    if pixels.dtype.kind not in "buif":
        raise SonoCutError("The image must be an array of real numbers. To open a file, use sonocut.read_scan.")
    check_size(pixels.shape[:ndim] or (1,))
    if pixels.ndim != ndim and not (pixels.ndim == ndim + 1 and 1 <= pixels.shape[-1] <= 4):
        raise SonoCutError(
            f"An image of shape {pixels.shape} does not suit a box of {2 * ndim} numbers. "
            "Four numbers mean one frame and six a volume; a last axis of up to 4 is colour."
        )
    clipped = checked_box(corners, pixels.shape[:ndim])
    part = pixels[slices(clipped)]
    # A sparse look settles nearly every image, and spares a large box a full pass.
    sparse = part[tuple(slice(None, None, side // 32 + 1) for side in part.shape[:ndim])]
    if not np.ptp(to_grey(sparse, ndim)) and not np.ptp(to_grey(part, ndim)):
        if not np.isfinite(part).any():
            raise SonoCutError("The image holds no numbers in the box: every pixel is NaN or infinite.")
        raise SonoCutError("The image is blank in the box: every pixel has the same value.")
    return pixels, clipped


def checked_spacing(spacing: Any, ndim: int) -> tuple[float, ...] | None:
    """Millimetres a pixel on each axis, or None. One number stands for all axes."""
    if spacing is None:
        return None
    steps = numbers(spacing, "The spacing")
    if steps.ndim > 1 or steps.size not in (1, ndim) or not ((steps >= 1e-4) & (steps <= 100)).all():
        raise SonoCutError(f"The spacing must be one or {ndim} numbers from 0.0001 to 100 mm, not {spacing!r}.")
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
    if array.ndim not in (2, 3) or array.dtype.kind not in "buif":
        raise SonoCutError(f"A mask must be a 2D or 3D array of numbers, not one of shape {array.shape}.")
    array = array if array.dtype == bool else array > 0
    if not array.any():
        raise SonoCutError("The outline is empty.")
    return array
