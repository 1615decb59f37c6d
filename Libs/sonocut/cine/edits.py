"""Where the user's outline departs from the method's own, so that neighbouring frames can depart in the same way."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from sonocut.cine.motion import Motion
from sonocut.crop.box import Box
from sonocut.methods.finish import filled, largest

_LEAST_THICKNESS = 0.06
"""As a share of the lesion's size. Thinner differences are no edits: any two outlines have them."""
_LEAST_THICKNESS_PX = 3


def _thick_parts(difference: np.ndarray, thickness: int) -> np.ndarray:
    """The parts of a mask that are at least this thick, with their thin ends."""
    thick = np.zeros_like(difference)
    if difference.any():
        where = Box.around(difference).slices
        cores = ndimage.minimum_filter(difference[where], thickness, mode="constant")
        thick[where] = difference[where] & ndimage.maximum_filter(cores, 3 * thickness)
    return thick


def _moved(part: np.ndarray, motion: Motion) -> np.ndarray:
    return motion.move_mask(part, Box.around(part)) if part.any() else part


@dataclass(frozen=True, eq=False)
class Edits:
    """What the user added to the method's outline of a frame, and what they took away."""

    added: np.ndarray
    removed: np.ndarray
    pieces: int
    """How many the user's outline has."""

    @classmethod
    def between(cls, methods_mask: np.ndarray, users_mask: np.ndarray) -> "Edits | None":
        """None if the two outlines are much the same."""
        size = np.sqrt(np.count_nonzero(users_mask))
        thickness = max(round(_LEAST_THICKNESS * size), _LEAST_THICKNESS_PX)
        added = _thick_parts(users_mask & ~methods_mask, thickness)
        removed = _thick_parts(methods_mask & ~users_mask, thickness)
        if not (added.any() or removed.any()):
            return None
        _labels, pieces = ndimage.label(users_mask[Box.around(users_mask).slices])
        return cls(added, removed, pieces)

    def applied_to(self, mask: np.ndarray, motion: Motion) -> np.ndarray:
        """The method's outline of a later frame, with the edits moved there."""
        edited = (mask | _moved(self.added, motion)) & ~_moved(self.removed, motion)
        if not edited.any():
            return mask
        where = Box.around(edited).slices
        edited[where] = filled(largest(edited[where], self.pieces))
        return np.asarray(edited)
