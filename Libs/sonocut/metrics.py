"""Agreement between an outline and a reference, as Xu 2015 defines it (equations 18 to 21)."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from sonocut.crop.box import bounds, slices
from sonocut.crop.checks import checked_mask
from sonocut.errors import SonoCutError


@dataclass(frozen=True)
class Agreement:
    """Overlap from 0 to 1, and contour distances, which are NaN for an empty outline."""

    iou: float
    """Xu's SI."""
    dice: float
    hd: float
    """Hausdorff distance, in pixels."""
    norm_hd: float
    """`hd` over the number of pixels on the reference contour."""


def contour(mask: np.ndarray) -> np.ndarray:
    """The pixels of a mask that share an edge with the background."""
    return np.asarray(mask & ~ndimage.binary_erosion(mask))


def compare(mask: ArrayLike, reference: ArrayLike) -> Agreement:
    """Compare an outline with the reference.

    >>> compare([[1, 1, 0]], [[0, 1, 1]]).dice
    0.5
    """
    found, truth = np.asarray(mask) > 0, checked_mask(reference)
    if found.shape != truth.shape:
        raise SonoCutError(f"The reference mask has shape {truth.shape}, but the image has {found.shape}.")
    if not found.any():
        return Agreement(0.0, 0.0, math.nan, math.nan)
    part = slices(bounds(found | truth))
    found, truth = found[part], truth[part]
    shared, total = int((found & truth).sum()), int(found.sum() + truth.sum())
    ours, theirs = contour(found), contour(truth)
    hd = float(max(ndimage.distance_transform_edt(~a)[b].max() for a, b in ((ours, theirs), (theirs, ours))))
    return Agreement(shared / (total - shared), 2 * shared / total, hd, hd / int(theirs.sum()))
