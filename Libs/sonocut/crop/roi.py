"""From a Slicer ROI, which lives in world space, to a box of pixels."""

import itertools
from collections.abc import Sequence

import numpy as np

from sonocut.crop.box import Box
from sonocut.crop.checks import checked_box
from sonocut.errors import SonoCutError

_CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)))


def _cut_with_frame(corners: np.ndarray) -> np.ndarray:
    """Points that span the ROI's cut with the frame at slice 0."""
    if corners[:, 0].min() > 0.5 or corners[:, 0].max() < -0.5:
        raise SonoCutError("The ROI misses the frame: it lies in front of it or behind it. Draw it on the image.")
    on_frame = np.abs(corners[:, 0]) <= 0.5
    clicked = on_frame & (np.abs(corners[:, 0] - corners[::-1, 0]) < 1e-3)
    if clicked.sum() == 2:  # drawn on an oblique frame: Slicer spans a box along RAS between the two clicks
        return np.asarray(corners[clicked])
    crossings = [a + (b - a) * a[0] / (a[0] - b[0]) for a, b in itertools.combinations(corners, 2) if a[0] * b[0] < 0]
    return np.array([*corners[on_frame], *crossings])


def roi_box(
    centre: np.ndarray, edges: np.ndarray, to_index: np.ndarray, shape: Sequence[int], frame: int | None = None
) -> Box:
    """The box that a ROI makes in an image of shape (slices, rows, cols), or on one `frame` of it.

    `centre` and the rows of `edges` are in world space, and `to_index` (3 x 4) takes that to array indices.
    """
    lengths = np.linalg.norm(edges, axis=1)
    thin, middle, longest = np.argsort(lengths)
    if not lengths[middle] > 1e-6:
        raise SonoCutError("The ROI is not placed yet. Draw it round the lesion.")
    if frame is None and lengths[thin] < 1e-3 * lengths[middle]:  # Slicer pads a flat ROI only if it is exactly flat
        edges = np.array([edges[middle], edges[longest], np.cross(edges[middle], edges[longest]) / lengths[longest]])
    corners = (centre + _CORNERS @ edges / 2) @ to_index[:, :3].T + to_index[:, 3]
    if frame is not None:
        corners, shape = _cut_with_frame(corners - (frame, 0, 0))[:, 1:], shape[1:]
    return checked_box(np.r_[corners.min(0), corners.max(0)] + 0.5, shape)
