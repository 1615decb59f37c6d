"""Agreement between an outline and a reference, as Xu 2015 defines it (equations 18 to 21)."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from sonocut.crop.box import Box
from sonocut.crop.checks import checked_mask
from sonocut.errors import SonoCutError


@dataclass(frozen=True)
class Agreement:
    """Overlap from 0 to 1, and contour distances, which are NaN for an empty outline."""

    iou: float
    """Intersection over union, which is Xu's SI."""
    dice: float
    """Twice the intersection over the sum of both areas."""
    hd: float
    """Hausdorff distance, in pixels."""
    norm_hd: float
    """`hd` over the number of pixels on the reference contour."""


def overlap(first: np.ndarray, second: np.ndarray) -> float:
    """The IoU of two masks; 0 if both are empty."""
    return int(np.count_nonzero(first & second)) / max(int(np.count_nonzero(first | second)), 1)


def contour(mask: np.ndarray) -> np.ndarray:
    """The pixels of a mask that share an edge with the background."""
    return np.asarray(mask & ~ndimage.binary_erosion(mask))


def _farthest(pixels: np.ndarray, others: np.ndarray) -> float:
    """The greatest distance from one of the flagged pixels to the nearest of the others."""
    distance_to_others = ndimage.distance_transform_edt(~others)
    return float(distance_to_others[pixels].max())


def compare(mask: ArrayLike, reference: ArrayLike) -> Agreement:
    """Compare an outline with the reference.

    >>> compare([[1, 1, 0]], [[0, 1, 1]]).dice
    0.5
    """
    found = np.asarray(mask) > 0
    truth = checked_mask(reference)
    if found.shape != truth.shape:
        raise SonoCutError(f"The reference mask has shape {truth.shape}, but the image has {found.shape}.")
    if not found.any():
        return Agreement(iou=0.0, dice=0.0, hd=math.nan, norm_hd=math.nan)

    round_both = Box.around(found | truth).slices
    found = found[round_both]
    truth = truth[round_both]
    shared_area = int((found & truth).sum())
    summed_area = int(found.sum() + truth.sum())
    found_contour = contour(found)
    true_contour = contour(truth)
    hausdorff = max(_farthest(found_contour, true_contour), _farthest(true_contour, found_contour))
    return Agreement(
        iou=shared_area / (summed_area - shared_area),
        dice=2 * shared_area / summed_area,
        hd=hausdorff,
        norm_hd=hausdorff / int(true_contour.sum()),
    )
