"""Burned-in calipers: erasing real ones and drawing misleading ones, so that the network relies on neither."""

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage


def erase_marks(grey: np.ndarray) -> np.ndarray:
    """Fill thin, very bright strokes of an 8-bit frame from the nearest tissue."""
    strokes = (grey - ndimage.grey_opening(grey, 7) > 80) & (grey > 160)
    if not strokes.any():
        return grey
    marks = ndimage.maximum_filter(strokes, 5)
    return grey[tuple(ndimage.distance_transform_edt(marks, return_distances=False, return_indices=True))]


def draw_calipers(grey: np.ndarray, box: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw one or two pairs of calipers at random places in the box of an 8-bit frame."""
    picture = Image.fromarray(grey)
    pen = ImageDraw.Draw(picture)
    arm, width, shade = rng.uniform(4, 9), int(rng.integers(1, 4)), int(rng.integers(200, 256))
    for _ in range(rng.integers(1, 3)):
        ends = rng.uniform(box[1::-1], box[:1:-1], (2, 2))
        arms = arm * (np.eye(2) if rng.random() < 0.6 else np.array([[1, 1], [1, -1]]))
        for end in ends:
            for reach in arms:
                pen.line([*(end - reach), *(end + reach)], shade, width)
        if rng.random() < 0.6:
            for dot in np.linspace(ends[0], ends[1], int(np.linalg.norm(ends[1] - ends[0]) / rng.uniform(5, 10)) + 2):
                pen.rectangle([*dot, *(dot + width // 2)], shade)
    return np.asarray(picture)
