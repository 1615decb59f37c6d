"""The lesion in a mask, without the stray pixels that a slip of the brush leaves."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from sonocut.crop.box import Box

STRAY_SHARE = 0.1
"""A piece that does not touch the largest one, and is smaller than this share of it, is stray."""


@dataclass(frozen=True, eq=False)
class Body:
    """A mask without its stray pieces, cut down to the box round it."""

    box: Box
    mask: np.ndarray
    piece_count: int
    """How many separate pieces are too large to be stray."""
    stray_px: int

    @classmethod
    def of(cls, mask: np.ndarray) -> "Body":
        """The body of a mask that is not empty."""
        box = Box.around(mask)
        part = mask[box.slices]
        touching = np.ones((3,) * mask.ndim, bool)
        labels, count = ndimage.label(part, touching)
        if count == 1:
            return cls(box, part, piece_count=1, stray_px=0)
        sizes = np.bincount(labels[part])
        is_kept = sizes >= STRAY_SHARE * sizes.max()
        kept = is_kept[labels]
        inner = Box.around(kept)
        placed = Box.from_corners(box.low + inner.low, box.low + inner.high)
        return cls(placed, kept[inner.slices], int(is_kept.sum()), int(sizes[~is_kept].sum()))

    def within(self, box: Box) -> np.ndarray:
        """The mask on a larger box."""
        before = self.box.low - box.low
        after = box.high - self.box.high
        mask = np.zeros(box.size, bool)
        mask[Box.from_corners(before, box.size - after).slices] = self.mask
        return mask
