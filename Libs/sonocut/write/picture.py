"""The lesion's surroundings, with its outline, diameters and plan.

Scanners burn names into the margins, which it leaves out.
"""

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from sonocut.crop.box import bounds, slices
from sonocut.crop.grey import to_grey, to_levels
from sonocut.crop.window import resize
from sonocut.summary import Summary

SIDE = 640
OUTLINE, DIAMETER, PLAN, AVOID, BLOCKED = "#ffd92e", "#4dd9ff", "#59f27a", "#b38cff", "#ff5252"
_ROOM = 0.3
_FRAME_MARGIN = 0.12


def _view(mask: np.ndarray) -> np.ndarray:
    """The lesion and some room, which stops short of the frame's margins unless the lesion lies in them."""
    low, high = np.reshape(bounds(mask), (2, 2))
    room, margin = (high - low) * _ROOM + 4, np.multiply(mask.shape, _FRAME_MARGIN)
    low = np.maximum(low - room, np.minimum(margin, low - 2)).clip(0)
    high = np.minimum(high + room, np.maximum(mask.shape - margin, high + 2)).clip(None, mask.shape)
    return np.r_[low, high].astype(int)


def draw_picture(summary: Summary) -> Image.Image:
    """Draw a frame, or the slice of a volume that holds the biopsy target or else the most lesion, in true
    proportions.
    """
    plane: tuple[int, ...] = ()
    if summary.mask.ndim == 3:
        plane = (int(summary.biopsy.target[0] if summary.biopsy else np.count_nonzero(summary.mask, (1, 2)).argmax()),)
    view = _view(summary.mask[plane])
    part, size = slices(view.tolist()), view[2:] - view[:2]
    extent = size * (summary.calibration.spacing or (1, 1))[-2:]
    shape = np.maximum(extent * SIDE / extent.max(), 1).round().astype(int).tolist()
    pixels = resize(to_levels(to_grey(summary.image[plane][part])), shape).astype(np.uint8)
    picture = Image.fromarray(pixels).convert("RGB")
    pen = ImageDraw.Draw(picture)

    def trace(mask: np.ndarray, colour: str) -> None:
        region = resize(ndimage.gaussian_filter(mask[plane][part].astype(np.float32), 0.6), shape) > 0.5
        inner = region[2:-2, 2:-2] & region[4:, 2:-2] & region[:-4, 2:-2] & region[2:-2, 4:] & region[2:-2, :-4]
        picture.paste(colour, mask=Image.fromarray(region & ~np.pad(inner, 2, "edge")))

    def at(*points: np.ndarray) -> list[float]:
        return ((np.array(points)[:, -2:] + 0.5 - view[:2]) * shape / size)[:, ::-1].ravel().tolist()

    for other in summary.avoid.values():
        trace(other, AVOID)
    if hifu := summary.hifu:
        for spot in hifu.spots:
            if (section := 1 - ((spot[0] - plane[0]) / hifu.spot_radii[0]) ** 2 if plane else 1) > 0:
                reach = hifu.spot_radii * section**0.5
                pen.ellipse(at(spot - reach, spot + reach), outline=PLAN)
        trace(hifu.treatment, PLAN)
    trace(summary.mask, OUTLINE)
    for ends in summary.measurements.diameters:
        pen.line(at(*ends), DIAMETER, 2)
    if biopsy := summary.biopsy:
        for path in filter(None, (biopsy.path, biopsy.alternative)):
            pen.line(at(path.entry, biopsy.target), BLOCKED if path.crosses else PLAN, 3)
        pen.circle(at(biopsy.target), 6, PLAN, "black")
    return picture
