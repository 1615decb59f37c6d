"""Finding the scanned area in a scanner's screen, among its black margins, banners and text."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from sonocut.crop.box import Box
from sonocut.crop.grey import to_grey
from sonocut.crop.tissue import PATCH, ROW_STEP, in_squares, tissue_in

_WORKING_SIDE = 400
"""A frame is thinned out to between this many pixels and twice as many along its longer side."""
_CELL = 3
"""Patches are told apart on a grid of cells of this many working pixels."""
_MIN_PART_SHARE = 0.1
"""A patch below or above the lesion's, beyond an echo-free band, counts if it is this large beside it."""
_SEAM_REACH = 0.1
"""Two panes meet within this share of the width from the middle."""
_SEAM_SIGNS = ((2.5, 0.7), (1.8, 0.78))
"""At a seam, neighbouring columns differ this many times more than usual, and do so in this share of the rows. The
edge of a shadow shows in fewer rows, and the edge of a JPEG block is weaker."""
_STRIP_SHAPE = 6
"""A patch that is this many times as wide as it is high may be a toolbar or a banner with a pattern."""
_SAMPLED_SLICES = 16
_COARSE_SIDE = 48
"""A volume's rim is looked for on a grid of at most this many voxels a side."""
_MIN_UNSWEPT_SHARE = 0.002


def _enlarged(mask: np.ndarray, factor: int, shape: Sequence[int]) -> np.ndarray:
    return mask.repeat(factor, axis=1).repeat(factor, axis=0)[: shape[0], : shape[1]] if factor > 1 else mask


def _envelope(rows: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The highest convex function of the row that is nowhere above `ends`, for each row from the first to the last.

    Loading scipy's convex hull takes ten times as long as outlining a frame.
    """
    # Its slope never falls, so wherever that of `ends` does, the stretches are joined into one.
    slopes: list[float] = []
    lengths: list[int] = []
    for rise, length in zip(np.diff(ends).tolist(), np.diff(rows).tolist(), strict=True):
        while slopes and slopes[-1] * length >= rise:
            rise += slopes.pop() * lengths[-1]
            length += lengths.pop()
        slopes.append(rise / length)
        lengths.append(length)
    return np.asarray(ends[0] + np.r_[0, np.cumsum(np.repeat(slopes, lengths) if slopes else [])])


def _hull(patches: np.ndarray) -> np.ndarray:
    """The convex hull, which takes in the cysts and shadows that are as black as the margin."""
    if patches.all():
        return patches
    rows = np.flatnonzero(patches.any(axis=1))
    width = patches.shape[1]
    left = _envelope(rows, patches[rows].argmax(axis=1)).round().astype(np.int16)
    right = width - _envelope(rows, patches[rows, ::-1].argmax(axis=1)).round().astype(np.int16)
    columns = np.arange(width, dtype=np.int16)
    hull = np.zeros_like(patches)
    hull[rows[0] : rows[-1] + 1] = (columns >= left[:, None]) & (columns < right[:, None])
    return hull


def _seam(pixels: np.ndarray, extent: Box) -> int | None:
    """The first column of the right pane, if two panes touch in the middle of the scanned area."""
    reach = int(_SEAM_REACH * extent.size[1])
    first = int(extent.centre[1]) - reach
    if reach < PATCH:
        return None
    strip = to_grey(pixels[extent.low[0] : extent.high[0] : ROW_STEP, first : first + 2 * reach])
    jumps = np.abs(np.diff(strip, axis=1))
    mean_jumps = jumps.mean(axis=0)
    column = int(mean_jumps.argmax())
    usual_jump = np.median(mean_jumps)
    needed_shares = [share for contrast, share in _SEAM_SIGNS if mean_jumps[column] > contrast * usual_jump]
    is_seam = needed_shares and np.mean(jumps[:, column] > np.median(jumps, axis=1)) > min(needed_shares)
    return first + column + 1 if is_seam else None


class Screen:
    """One pane of a frame, cut into patches of tissue. It finds the scanned area for any box, and remembers it."""

    def __init__(self, pixels: np.ndarray, pane: Box) -> None:
        self._frame_shape = pixels.shape[:2]
        self._pane = pane
        self._pixels = pixels[pane.slices]
        self._stride = max(int(pane.size.max()) // _WORKING_SIDE, 1)
        self._tissue = tissue_in(self._pixels[:: self._stride, :: self._stride])
        cells = in_squares(self._tissue, _CELL, np.logical_or)
        cells = np.pad(cells, (0, _CELL), mode="edge")[_CELL // 2 :: _CELL, _CELL // 2 :: _CELL]
        self._labels, _ = ndimage.label(cells)
        self._sizes = np.bincount(self._labels.ravel())
        self._extents = {
            label: Box((rows.start, cols.start, rows.stop, cols.stop))
            for label, (rows, cols) in enumerate(ndimage.find_objects(self._labels), 1)
        }
        self._sectors: dict[int, tuple[np.ndarray, int | None]] = {}
        self._areas: dict[tuple[int, int, int], np.ndarray] = {}

    def area_at(self, box: Box) -> np.ndarray:
        """The scanned area that holds a box, as a mask of the frame. It is the whole pane if no speckle is near."""
        pane = self._pane
        in_pane = Box.from_corners(box.low - pane.low, box.high - pane.low).clipped(pane.size.tolist())
        cell = self._stride * _CELL
        patch = self._patch_at(Box.from_corners(in_pane.low // cell, -(-in_pane.high // cell)))
        if patch not in self._sectors:
            self._sectors[patch] = self._sector(patch)
        sector, seam = self._sectors[patch]
        if in_pane.size.all() and not sector[tuple(in_pane.centre.astype(int))]:
            return self._on_frame(_hull(sector | _oval(in_pane, sector.shape)))  # a lesion as black as the margin

        first, last = 0, int(pane.size[1])
        if seam is not None and in_pane.high[1] - PATCH <= seam:
            last = seam
        elif seam is not None and in_pane.low[1] + PATCH >= seam:
            first = seam
        if (patch, first, last) not in self._areas:
            columns = np.arange(pane.size[1])
            self._areas[patch, first, last] = self._on_frame(sector & (columns >= first) & (columns < last))
        return self._areas[patch, first, last]

    def _on_frame(self, in_pane: np.ndarray) -> np.ndarray:
        area = np.zeros(self._frame_shape, bool)
        area[self._pane.slices] = in_pane
        return area

    def _patch_at(self, box: Box) -> int:
        """The label of the patch that holds most of a box, or else is nearest; 0 if there is none."""
        margin = 0
        while self._extents:
            near = box.widened(margin).clipped(self._labels.shape)
            counts = np.bincount(self._labels[near.slices].ravel(), minlength=2)[1:]
            if counts.any():
                return int(counts.argmax()) + 1
            margin = 2 * margin + 1
        return 0

    def _belongs_with(self, label: int, main: int) -> bool:
        """Whether a patch lies straight above or below another, beyond an echo-free band, and is no toolbar."""
        own, other = self._extents[label], self._extents[main]
        is_in_line = other.low[1] <= own.centre[1] < other.high[1]
        is_strip = own.size[1] > _STRIP_SHAPE * own.size[0]
        is_at_the_rim = own.low[0] == 0 or own.high[0] == len(self._labels) or own.size[1] > other.size[1] + _CELL
        is_large = self._sizes[label] >= _MIN_PART_SHARE * self._sizes[main]
        return label == main or bool(is_in_line and is_large and not (is_strip and is_at_the_rim))

    def _sector(self, patch: int) -> tuple[np.ndarray, int | None]:
        """The scanned area round a patch, and the seam in it if it is two panes."""
        rows, cols = self._pane.size
        if not patch:
            return np.ones((rows, cols), bool), None
        is_kept = np.array([False, *(self._belongs_with(label, patch) for label in self._extents)])
        small = _hull(self._tissue & _enlarged(is_kept[self._labels], _CELL, self._tissue.shape))
        if self._stride > 1:  # the pixels after a working pixel are inside only if the next one is too
            padded = np.pad(small, (0, 1), mode="edge")
            small = small & padded[1:, :-1] & padded[:-1, 1:]
        sector = _enlarged(small, self._stride, (rows, cols))
        return sector, _seam(self._pixels, Box.around(sector))


def _oval(box: Box, shape: tuple[int, ...]) -> np.ndarray:
    """The ellipse in a box, which is where a round lesion lies."""
    canvas = Image.new("1", (shape[1], shape[0]))
    ImageDraw.Draw(canvas).ellipse([*box.low[::-1].tolist(), *(box.high[::-1] - 1).tolist()], fill=1)
    return np.asarray(canvas, bool)


def scanned_frame(pixels: np.ndarray, box: Box, pane: Box) -> np.ndarray:
    """The scanned area that holds a box, within one pane of a frame."""
    return Screen(pixels, pane).area_at(box)


def _between_echoes(has_echo: np.ndarray, axis: int) -> np.ndarray:
    """The voxels that have an echo on both sides of them along an axis."""
    after_first = np.logical_or.accumulate(has_echo, axis=axis)
    before_last = np.flip(np.logical_or.accumulate(np.flip(has_echo, axis), axis=axis), axis)
    return np.asarray(after_first & before_last)


def _without_alpha(pixels: np.ndarray) -> np.ndarray:
    """The three channels of colour, or the one of grey."""
    return pixels[..., : 3 if pixels.shape[-1] >= 3 else 1]


def _swept(pixels: np.ndarray) -> np.ndarray | None:
    """The voxels that the probe swept, or None for all. A reconstruction leaves the others at the lowest value."""
    grey = pixels if pixels.ndim == 3 else _without_alpha(pixels).max(axis=-1)
    strides = [side // _COARSE_SIDE + 1 for side in grey.shape]
    coarse = grey[:: strides[0], :: strides[1], :: strides[2]]
    lowest = np.nan_to_num(coarse, nan=-np.inf).min()
    has_echo = coarse > lowest
    is_enclosed = _between_echoes(has_echo, 0) | _between_echoes(has_echo, 1) | _between_echoes(has_echo, 2)
    if not has_echo.any() or np.mean(~is_enclosed) < _MIN_UNSWEPT_SHARE:
        return None
    # A coarse cell counts if all its corners do. At the rim, each voxel's own echo decides.
    cells = ndimage.minimum_filter(is_enclosed, 2, origin=-1, mode="constant")
    for axis in (2, 1, 0):
        cells = cells.repeat(strides[axis], axis=axis)
    is_swept = grey > lowest
    is_swept |= cells[Box.whole(grey.shape).slices]
    return np.asarray(is_swept)


class Sweep:
    """A volume. It finds the scanned voxels for any box, and remembers them.

    A volume that was stacked from screens has their text in every slice, and that is left out too.
    """

    def __init__(self, pixels: np.ndarray, pane: Box) -> None:
        self._shape = pixels.shape[:3]
        self._swept = _swept(pixels)
        self._screen = Screen(pixels[:: len(pixels) // _SAMPLED_SLICES + 1].max(axis=0), pane)
        self._latest: tuple[np.ndarray, np.ndarray] | None = None

    def area_at(self, box: Box) -> np.ndarray:
        """The scanned voxels round a box, as a mask of the volume."""
        on_screen = self._screen.area_at(Box.from_corners(box.low[1:], box.high[1:]))
        near = box.widened(box.size // 2).clipped(self._shape)
        # Where the lesion is as dark as the lowest value and so is all round it, that value marks no rim.
        if self._swept is None or not self._swept[near.slices].any():
            return np.broadcast_to(on_screen, self._shape)
        if self._latest is None or self._latest[0] is not on_screen:
            self._latest = (on_screen, self._swept & on_screen)
        return self._latest[1]


def scanned_volume(pixels: np.ndarray, box: Box, pane: Box) -> np.ndarray:
    """The scanned voxels round a box, within one pane of the slices."""
    return Sweep(pixels, pane).area_at(box)
