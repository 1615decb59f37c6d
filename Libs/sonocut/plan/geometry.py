"""Distances in the image's own space: indices times spacing, with the beam running down the rows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from sonocut.crop.box import bounds, slices
from sonocut.crop.checks import checked_points
from sonocut.errors import SonoCutError
from sonocut.metrics import contour


def border_points(mask: np.ndarray) -> np.ndarray:
    """The indices of a mask's outermost pixels."""
    box = bounds(mask)
    return np.asarray(np.argwhere(contour(mask[slices(box)])) + box[: mask.ndim])


def depth_inside(mask: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Each pixel's distance from the mask's edge; the array's border counts as an edge."""
    distance = ndimage.distance_transform_edt(np.pad(mask, 1), steps)[(slice(1, -1),) * mask.ndim]
    return np.asarray(distance - steps.max() / 2)


def same_grid(other: ArrayLike, mask: np.ndarray, name: str) -> np.ndarray:
    """Another mask, checked to lie on the lesion's grid."""
    array = np.asarray(other) > 0
    if array.shape != mask.shape:
        raise SonoCutError(f"The mask of {name} has shape {array.shape}, but the lesion's has {mask.shape}.")
    return array


@dataclass(frozen=True)
class Skin:
    """The skin as a line in a frame, or a plane in a volume."""

    point: np.ndarray
    inwards: np.ndarray

    @classmethod
    def through(cls, marks: ArrayLike | None, steps: np.ndarray) -> "Skin | None":
        """From one point (the skin is level there) or two (it runs through both), in indices; None without any."""
        points = checked_points(marks, len(steps), "The skin points") * steps
        if len(points) > 2:
            raise SonoCutError(f"The skin is marked by one point or two, not {len(points)}.")
        if not len(points):
            return None
        inwards, along = np.eye(len(steps))[-2], points[-1] - points[0]
        if along.any():
            inwards = inwards - along * (inwards @ along) / (along @ along)
            if np.linalg.norm(inwards) < 0.2:
                raise SonoCutError("The skin line runs down the picture. Draw it along the skin, across the beam.")
        return cls(points[0], inwards / np.linalg.norm(inwards))

    def depth(self, places: np.ndarray) -> np.ndarray:
        """How far below the skin places lie."""
        return np.asarray((places - self.point) @ self.inwards)

    def depth_of(self, mask: np.ndarray, steps: np.ndarray) -> float:
        """From the skin to the lesion's near edge."""
        nearest = float(self.depth(border_points(mask) * steps).min())
        if nearest < -steps.max():
            raise SonoCutError("The skin mark lies below the top of the lesion. Move it onto the skin.")
        return max(nearest - float(np.abs(self.inwards) @ steps) / 2, 0.0)
