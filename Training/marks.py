"""Burned-in calipers: erasing real ones and drawing misleading ones, so that the network relies on neither."""

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

_WIDEST_STROKE_PX = 7
_LEAST_STROKE_STEP = 80
_LEAST_STROKE_GREY = 160
_ERASED_PX = 5
_PLUS = np.eye(2)
_CROSS = np.array([[1, 1], [1, -1]])
_PLUS_CHANCE = 0.6
_DOTTED_CHANCE = 0.6


def erase_marks(grey: np.ndarray) -> np.ndarray:
    """Fill thin, very bright strokes of an 8-bit frame from the nearest tissue."""
    above_surroundings = grey - ndimage.grey_opening(grey, _WIDEST_STROKE_PX)
    strokes = (above_surroundings > _LEAST_STROKE_STEP) & (grey > _LEAST_STROKE_GREY)
    if not strokes.any():
        return grey
    marks = ndimage.maximum_filter(strokes, _ERASED_PX)
    nearest_tissue = ndimage.distance_transform_edt(marks, return_distances=False, return_indices=True)
    return grey[tuple(nearest_tissue)]


def draw_calipers(grey: np.ndarray, box: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw one or two pairs of calipers at random places in the box of an 8-bit frame."""
    picture = Image.fromarray(grey)
    pen = ImageDraw.Draw(picture)
    arm_length = rng.uniform(4, 9)
    width = int(rng.integers(1, 4))
    shade = int(rng.integers(200, 256))
    top, left, bottom, right = box
    for _ in range(rng.integers(1, 3)):
        start, end = rng.uniform((left, top), (right, bottom), (2, 2))
        for arm in arm_length * (_PLUS if rng.random() < _PLUS_CHANCE else _CROSS):
            pen.line([*(start - arm), *(start + arm)], shade, width)
            pen.line([*(end - arm), *(end + arm)], shade, width)
        if rng.random() < _DOTTED_CHANCE:
            dots = int(np.linalg.norm(end - start) / rng.uniform(5, 10)) + 2
            for dot in np.linspace(start, end, dots):
                pen.rectangle([*dot, *(dot + width // 2)], shade)
    return np.asarray(picture)
