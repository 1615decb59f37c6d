"""From a Slicer ROI, which lives in world space, to a box of pixels."""

import itertools
from collections.abc import Sequence

import numpy as np

from sonocut.crop.box import Box
from sonocut.crop.checks import checked_box
from sonocut.errors import SonoCutError

_CORNER_SIGNS = np.array(list(itertools.product((-1, 1), repeat=3)))
"""Reversing their order gives each corner's opposite."""
_HALF_PIXEL = 0.5
_SAME_SLICE = 1e-3
_NO_LENGTH_MM = 1e-6
_FLAT_SHARE = 1e-3
"""A ROI is flat if it is thinner than this share of its width."""


def _cut_with_frame(corners: np.ndarray) -> np.ndarray:
    """Points that span the ROI's cut with the frame at slice 0."""
    depths = corners[:, 0]
    if depths.min() > _HALF_PIXEL or depths.max() < -_HALF_PIXEL:
        raise SonoCutError("The ROI misses the frame: it lies in front of it or behind it. Draw it on the image.")
    is_on_frame = np.abs(depths) <= _HALF_PIXEL
    is_level_with_opposite = np.abs(depths - depths[::-1]) < _SAME_SLICE
    clicked = corners[is_on_frame & is_level_with_opposite]
    if len(clicked) == 2:  # drawn on an oblique frame: Slicer spans a box along RAS between the two clicks
        return np.asarray(clicked)
    crossings = [
        near + (far - near) * near[0] / (near[0] - far[0])
        for near, far in itertools.combinations(corners, 2)
        if near[0] * far[0] < 0
    ]
    return np.array([*corners[is_on_frame], *crossings])


def _with_depth(edges: np.ndarray) -> np.ndarray:
    """A flat ROI as deep as its shorter side. Slicer does this only for one that is exactly flat."""
    lengths = np.linalg.norm(edges, axis=1)
    thin, middle, longest = np.argsort(lengths)
    if lengths[thin] >= _FLAT_SHARE * lengths[middle]:
        return edges
    depth = np.cross(edges[middle], edges[longest]) / lengths[longest]
    return np.array([edges[middle], edges[longest], depth])


def roi_box(
    centre: np.ndarray, edges: np.ndarray, to_index: np.ndarray, shape: Sequence[int], frame: int | None = None
) -> Box:
    """The box that a ROI makes in an image of shape (slices, rows, cols), or on one `frame` of it.

    `centre` and the rows of `edges` are in world space, and `to_index` (3 x 4) takes that to array indices.
    """
    if not np.median(np.linalg.norm(edges, axis=1)) > _NO_LENGTH_MM:
        raise SonoCutError("The ROI is not placed yet. Draw it round the lesion.")
    if frame is None:
        edges = _with_depth(edges)
    in_world = centre + _CORNER_SIGNS @ edges / 2
    corners = in_world @ to_index[:, :3].T + to_index[:, 3]
    if frame is not None:
        corners = _cut_with_frame(corners - (frame, 0, 0))[:, 1:]
        shape = shape[1:]
    # An index is a pixel's centre, and a box counts from a pixel's edge.
    return checked_box(np.r_[corners.min(0), corners.max(0)] + _HALF_PIXEL, shape)
