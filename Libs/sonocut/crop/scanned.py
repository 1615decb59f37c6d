"""Finding the scanned area in a scanner's screen, among its black margins, banners and text.

Tissue is a wide patch of speckle. A margin or a banner is one flat shade, and text is thin strokes on it.
"""

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage, spatial

from sonocut.crop.box import Box
from sonocut.crop.grey import to_grey, to_levels

_WORKING_SIDE = 400
"""A frame is thinned out to between this many pixels and twice as many along its longer side."""
_FLAT_RUN = 9
"""Pixels of one shade side by side, which speckle does not have."""
_FLAT_SHARE = 0.004
"""A shade is a background if its flat runs cover this much of the frame."""
_SHADE_TOLERANCE = 2
"""Grey levels that lossy compression adds to a background."""
_PATCH = 11
"""The side of the window that tells speckle from text, in working pixels."""
_DENSE_SHARE = 0.8
"""How much of that window tissue fills. Text fills less, even with the halo that compression gives it."""
_MIN_THICKNESS = 13
"""A dense patch thinner than this, in working pixels, is a line of bold text or a grey bar."""
_MIN_PART_SHARE = 0.1
"""A patch below or above the lesion's, beyond an echo-free band, counts if it is this large beside it."""
_SEAM_REACH = 0.1
"""Two panes meet within this share of the width from the middle."""
_SEAM_CONTRAST = 2.5
"""At the seam, neighbouring columns differ this many times more than they usually do."""
_SEAM_ROW_SHARE = 0.6
"""A seam shows in this share of the rows. The edge of a shadow or a lesion shows in fewer."""
_SAMPLED_SLICES = 5


def _backgrounds(levels: np.ndarray) -> np.ndarray:
    """Which of the 256 grey levels are margins or banners."""
    highest = ndimage.maximum_filter1d(levels, _FLAT_RUN, axis=1)
    lowest = ndimage.minimum_filter1d(levels, _FLAT_RUN, axis=1)
    flat_counts = np.bincount(levels[highest == lowest], minlength=256)
    all_counts = np.bincount(levels.ravel(), minlength=256)
    # Smooth tissue has flat runs too, but most pixels of its shades lie outside them.
    is_background = (flat_counts > _FLAT_SHARE * levels.size) & (flat_counts > all_counts / 3)
    return np.asarray(ndimage.maximum_filter1d(is_background, 2 * _SHADE_TOLERANCE + 1))


def _tissue(levels: np.ndarray) -> np.ndarray:
    """The wide patches of speckle."""
    is_drawn = ~_backgrounds(levels)[levels]
    is_dense = ndimage.uniform_filter(is_drawn.astype(np.float32), _PATCH) >= _DENSE_SHARE
    cores = ndimage.minimum_filter(is_dense, _MIN_THICKNESS)
    is_dense = ndimage.maximum_filter(cores, _MIN_THICKNESS)
    # The window stops short of a patch's edge, so grow back to it.
    return np.asarray(is_dense | (ndimage.maximum_filter(is_dense, _PATCH - 2) & is_drawn))


def _patches_at(tissue: np.ndarray, box: Box) -> np.ndarray:
    """The patch that holds most of a box, and those that lie straight above or below it."""
    labels, count = ndimage.label(tissue)
    # An echo-free lesion holds no tissue itself, so look round it too.
    for near in (box, box.widened(box.size // 2 + _PATCH).clipped(tissue.shape)):
        in_box = np.bincount(labels[near.slices].ravel(), minlength=count + 1)[1:]
        if in_box.any():
            break
    else:
        return np.zeros_like(tissue)
    main = int(in_box.argmax())
    sizes = np.bincount(labels.ravel())[1:]
    columns = [place[1] for place in ndimage.find_objects(labels)]
    middles = np.array([(span.start + span.stop) / 2 for span in columns])
    is_in_line = (middles >= columns[main].start) & (middles < columns[main].stop)
    is_kept = is_in_line & (sizes >= _MIN_PART_SHARE * sizes[main])
    return np.asarray(np.r_[False, is_kept][labels])


def _hull(patches: np.ndarray) -> np.ndarray:
    """The convex hull, which takes in the cysts and shadows that are as black as the margin."""
    rows = np.flatnonzero(patches.any(axis=1))
    firsts = patches[rows].argmax(axis=1)
    lasts = patches.shape[1] - 1 - patches[rows, ::-1].argmax(axis=1)
    ends = np.r_[np.c_[firsts, rows], np.c_[lasts, rows]]
    corners = ends[spatial.ConvexHull(ends, qhull_options="QJ").vertices]
    canvas = Image.new("1", patches.shape[::-1])
    ImageDraw.Draw(canvas).polygon(corners.ravel().tolist(), fill=1)
    return np.asarray(canvas, bool) | patches


def _seam(pixels: np.ndarray, extent: Box) -> int | None:
    """The first column of the right pane, if two panes touch in the middle of the scanned area."""
    reach = int(_SEAM_REACH * extent.size[1])
    first = int(extent.centre[1]) - reach
    if reach < _PATCH:
        return None
    strip = to_grey(pixels[extent.slices[0], first : first + 2 * reach])
    jumps = np.abs(np.diff(strip, axis=1))
    mean_jumps = jumps.mean(axis=0)
    column = int(mean_jumps.argmax())
    is_strong = mean_jumps[column] > _SEAM_CONTRAST * np.median(mean_jumps)
    is_long = np.mean(jumps[:, column] > np.median(jumps, axis=1)) > _SEAM_ROW_SHARE
    return first + column + 1 if is_strong and is_long else None


def _sector(pixels: np.ndarray, box: Box) -> np.ndarray:
    """The scanned area round a box; everything, if the pixels show no speckle there."""
    rows, cols = pixels.shape[:2]
    stride = max(max(rows, cols) // _WORKING_SIDE, 1)
    levels = to_levels(to_grey(pixels[::stride, ::stride])).astype(np.uint8)
    small_box = Box.from_corners(box.low // stride, -(-box.high // stride))
    patches = _patches_at(_tissue(levels), small_box)
    if np.count_nonzero(patches) < _MIN_THICKNESS**2:
        return np.ones((rows, cols), bool)
    area = _hull(patches).repeat(stride, axis=0).repeat(stride, axis=1)[:rows, :cols]
    seam = _seam(pixels, Box.around(area))
    if seam is not None and box.high[1] - _PATCH <= seam:
        area[:, seam:] = False
    elif seam is not None and box.low[1] + _PATCH >= seam:
        area[:, :seam] = False
    return area


def scanned_frame(pixels: np.ndarray, box: Box, pane: Box) -> np.ndarray:
    """The scanned area that holds a box, within one pane of a frame."""
    area = np.zeros(pixels.shape[:2], bool)
    in_pane = Box.from_corners(box.low - pane.low, box.high - pane.low).clipped(pane.size.tolist())
    area[pane.slices] = _sector(pixels[pane.slices], in_pane)
    return area


def _between_echoes(has_echo: np.ndarray, axis: int) -> np.ndarray:
    """The voxels that have an echo on both sides of them along an axis."""
    after_first = np.logical_or.accumulate(has_echo, axis=axis)
    before_last = np.flip(np.logical_or.accumulate(np.flip(has_echo, axis), axis=axis), axis)
    return np.asarray(after_first & before_last)


def scanned_volume(pixels: np.ndarray, box: Box, pane: Box) -> np.ndarray:
    """The voxels that the probe swept. A reconstruction leaves the others at the lowest value.

    A volume that was stacked from screens has their text in every slice, and that is left out too.
    """
    sampled = np.linspace(0, len(pixels) - 1, _SAMPLED_SLICES).round().astype(int)
    through_box = np.linspace(box.low[0], box.high[0] - 1, _SAMPLED_SLICES).round().astype(int)
    brightest = pixels[np.r_[sampled, through_box]].max(axis=0)
    on_screen = scanned_frame(brightest, Box.from_corners(box.low[1:], box.high[1:]), pane)

    grey = pixels if pixels.ndim == 3 else pixels[..., :3].max(axis=-1)
    has_echo = grey > np.nanmin(grey)
    if has_echo.all() or not has_echo[box.widened(box.size // 2).clipped(grey.shape).slices].any():
        return np.broadcast_to(on_screen, grey.shape)
    is_swept = _between_echoes(has_echo, 0) | _between_echoes(has_echo, 1) | _between_echoes(has_echo, 2)
    return np.asarray(is_swept & on_screen)
