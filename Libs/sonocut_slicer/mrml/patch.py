"""A mask without its empty surroundings."""

import functools
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sonocut.crop.box import Box

_DIGEST_LETTERS = 20


@dataclass(frozen=True, eq=False)
class Patch:
    """The smallest box round a mask, and the mask within it. It is never empty."""

    box: Box
    voxels: np.ndarray

    @classmethod
    def of(cls, mask: np.ndarray, corner: Sequence[int] | np.ndarray | int = 0) -> "Patch | None":
        """From a mask whose first pixel lies at `corner`; None if it is empty."""
        if not mask.any():
            return None
        box = Box.around(mask)
        return cls(Box.from_corners(box.low + corner, box.high + corner), mask[box.slices].copy())

    def expanded(self, shape: Sequence[int]) -> np.ndarray:
        """The whole mask."""
        mask = np.zeros(shape, bool)
        mask[self.box.slices] = self.voxels
        return mask

    def onSlice(self, index: int) -> "Patch":
        """A patch of a frame as one of a stack of frames."""
        return Patch(Box.from_corners((index, *self.box.low), (index + 1, *self.box.high)), self.voxels[None])

    @functools.cached_property
    def bySlice(self) -> dict[int, "Patch"]:
        """A patch of a stack of frames as one for each frame that it reaches."""
        first, *corner = self.box.low.tolist()
        patches = {first + offset: Patch.of(plane, corner) for offset, plane in enumerate(self.voxels)}
        return {index: patch for index, patch in patches.items() if patch}

    @functools.cached_property
    def area(self) -> int:
        """The number of pixels."""
        return int(np.count_nonzero(self.voxels))

    @functools.cached_property
    def digest(self) -> str:
        """Changes with any edit."""
        content = repr(tuple(self.box)).encode() + np.packbits(self.voxels).tobytes()
        return hashlib.sha256(content).hexdigest()[:_DIGEST_LETTERS]


def merged(patches: Sequence[Patch]) -> Patch | None:
    """The union of some patches."""
    if not patches:
        return None
    low = np.min([patch.box.low for patch in patches], axis=0)
    high = np.max([patch.box.high for patch in patches], axis=0)
    voxels = np.zeros(high - low, bool)
    for patch in patches:
        voxels[Box.from_corners(patch.box.low - low, patch.box.high - low).slices] |= patch.voxels
    return Patch(Box.from_corners(low, high), voxels)
