"""Checking that what comes with a lesion's mask lies on the same grid."""

import numpy as np
from numpy.typing import ArrayLike

from sonocut.crop.checks import checked_pixels
from sonocut.errors import SonoCutError


def checked_picture(image: ArrayLike | None, shape: tuple[int, ...]) -> np.ndarray | None:
    """The image that a mask of this shape lies on, if there is one."""
    if image is None:
        return None
    if np.shape(image)[: len(shape)] != shape:
        raise SonoCutError(f"The image has shape {np.shape(image)}, but the mask has {shape}.")
    return checked_pixels(image, len(shape))


def on_grid(other: ArrayLike, shape: tuple[int, ...], name: str) -> np.ndarray:
    """Another mask, which may be empty."""
    mask = np.asarray(other)
    if mask.shape != shape:
        raise SonoCutError(f"The mask of {name} has shape {mask.shape}, but the lesion's has {shape}.")
    return mask if mask.dtype == bool else mask > 0


def checked_area(area: ArrayLike | None, shape: tuple[int, ...], name: str) -> np.ndarray | None:
    """The same for a mask that may be left out."""
    return None if area is None else on_grid(area, shape, name)
