"""Putting a labelmap on an image's grid by where both lie in space.

A placement is a 4 x 4 matrix from (column, row, slice, 1) to any one space. Arrays are (slices, rows, columns).
"""

import itertools
from collections.abc import Sequence

import numpy as np

from sonocut.crop.box import Box
from sonocut.errors import SonoCutError

LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])
"""It is its own inverse."""
_ARRAY_ORDER = [2, 1, 0, 3]
_ON_GRID = 0.01
"""Two grids coincide if no voxel of one is further than this share of a voxel from its twin."""
_TIE_BREAK = 1e-4
"""Voxels. A centre that falls exactly between two labels takes the same one whatever the rounding."""
_PAST_THE_END = 0.9
"""Voxels from the image's first or last. A finer grid of the same field reaches nearly to the next one."""
_SAMPLED_VOXELS = 2000


def index_map(from_world: np.ndarray, to_world: np.ndarray) -> np.ndarray:
    """The matrix from (slice, row, col, 1) of the grid that `from_world` places to those of the other grid."""
    if not np.isfinite(to_world).all() or np.linalg.matrix_rank(to_world[:3, :3]) < 3:
        raise SonoCutError("The geometry of the mask or the image is flat or not a number, so it cannot be placed.")
    between = np.linalg.solve(to_world, from_world)
    return np.asarray(between[_ARRAY_ORDER][:, _ARRAY_ORDER])


def outer_corners(box: Box) -> np.ndarray:
    """The four or eight corners of a box, half a pixel past its outermost indices."""
    return np.array(list(itertools.product(*zip(box.low - 0.5, box.high - 0.5, strict=True))))


def corners_on(mapping: np.ndarray, box: Box) -> np.ndarray:
    """The eight outer corners of a box of voxels, as indices of the grid that `mapping` leads to."""
    return np.asarray(outer_corners(box) @ mapping[:3, :3].T + mapping[:3, 3])


def share_outside(mask: np.ndarray, to_image: np.ndarray, shape: Sequence[int], counts_slices: bool) -> float:
    """How much of a mask, which is not empty, passes an image's rows and columns, and perhaps its slices."""
    flat_indices = np.flatnonzero(mask)
    sampled = flat_indices[:: len(flat_indices) // _SAMPLED_VOXELS + 1]
    points = np.transpose(np.unravel_index(sampled, mask.shape)) @ to_image[:3, :3].T + to_image[:3, 3]
    last = np.subtract(shape, 1)
    is_outside = (points < -_PAST_THE_END) | (points > last + _PAST_THE_END)
    first_axis = 0 if counts_slices else 1
    return float(is_outside[:, first_axis:].any(axis=1).mean())


def _whole_steps(to_image: np.ndarray, shape: Sequence[int]) -> np.ndarray | None:
    """The mapping in whole numbers, if it only swaps, reverses and shifts axes."""
    rounded = to_image.round()
    steps = np.abs(rounded[:3, :3])
    is_permutation = (steps.sum(axis=0) == 1).all() and (steps.sum(axis=1) == 1).all()
    largest_error = np.abs(to_image - rounded)[:3] @ [*shape, 1]
    return rounded.astype(int) if is_permutation and (largest_error < _ON_GRID).all() else None


def _rearranged(labels: np.ndarray, steps: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """The labels of a grid that coincides with the image's, without resampling."""
    turned = labels.transpose(np.abs(steps[:3, :3]).argmax(axis=1))
    is_reversed = steps[:3, :3].sum(axis=1) < 0
    turned = np.flip(turned, tuple(np.flatnonzero(is_reversed).tolist()))
    start = steps[:3, 3] - is_reversed * (np.array(turned.shape) - 1)
    on_image = Box.from_corners(start, start + turned.shape).clipped(shape)
    on_labels = Box.from_corners(on_image.low - start, on_image.high - start)
    if on_image == Box.whole(shape):
        return turned[on_labels.slices]
    placed = np.zeros(shape, labels.dtype)
    if on_image.size.all():
        placed[on_image.slices] = turned[on_labels.slices]
    return placed


def _resampled(labels: np.ndarray, to_image: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """Each voxel of the image takes the label at its centre. Only the part that has labels is computed."""
    from scipy import ndimage  # slow to load, and most masks are on the image's grid

    placed = np.zeros(shape, labels.dtype)
    if not labels.any():
        return placed
    corners = corners_on(to_image, Box.around(labels))
    low = np.floor(corners.min(axis=0)).clip(0, shape)
    high = (np.ceil(corners.max(axis=0)) + 1).clip(0, shape)
    part = Box.from_corners(low, high)
    if part.size.all():
        to_labels = np.linalg.inv(to_image)
        offset = to_labels[:3] @ [*part.low, 1] + _TIE_BREAK
        placed[part.slices] = ndimage.affine_transform(
            labels, to_labels[:3, :3], offset, tuple(part.size), order=0, mode="grid-constant"
        )
    return placed


def place_labels(
    labels: np.ndarray, labels_to_world: np.ndarray, image_to_world: np.ndarray, shape: Sequence[int]
) -> np.ndarray:
    """The labels on an image's grid of this shape, with 0 where they do not reach.

    Where the grids coincide, the result may be a view of `labels`.

    >>> mirrored = np.array([[-1, 0, 0, 2], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
    >>> place_labels(np.array([[[7, 0, 0]]]), mirrored, np.eye(4), (1, 1, 4)).tolist()
    [[[0, 0, 7, 0]]]
    """
    to_image = index_map(labels_to_world, image_to_world)
    steps = _whole_steps(to_image, labels.shape)
    if steps is not None:
        return _rearranged(labels, steps, shape)
    return _resampled(labels, to_image, shape)
