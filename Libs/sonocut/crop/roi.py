"""From a Slicer ROI, which lives in world space, to a box of pixels."""

import itertools
from collections.abc import Sequence

import numpy as np

from sonocut.crop.box import Box, checked_box
from sonocut.errors import SonoCutError

_CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)))


def roi_box(centre: np.ndarray, reach: np.ndarray, shape: Sequence[int]) -> Box:
    """The box round a ROI, in an image of shape (slices, rows, cols); four numbers if there is one slice.

    `centre` and the rows of `reach`, the ROI's three half-edges, are in array indices.
    """
    if np.count_nonzero(np.abs(reach).sum(1)) < 2:
        raise SonoCutError("The ROI is not placed yet. Draw it round the lesion.")
    corners = centre + _CORNERS @ reach
    if shape[0] > 1:
        return checked_box(np.r_[corners.min(0), corners.max(0)] + 0.5, shape)
    if corners[:, 0].min() > 0.5 or corners[:, 0].max() < -0.5:
        raise SonoCutError("The ROI misses the frame: it lies in front of it or behind it. Draw it on the image.")
    # Only the ROI's cut with the frame counts: its corners on the frame, and where its edges pass through.
    cut = list(corners[np.abs(corners[:, 0]) <= 0.5])
    for first, second in itertools.combinations(corners, 2):
        if first[0] * second[0] < 0:
            cut.append(first + (second - first) * first[0] / (first[0] - second[0]))
    return checked_box(np.r_[np.min(cut, 0)[1:], np.max(cut, 0)[1:]] + 0.5, shape[1:])
