"""A batch's pictures, which are many, and are there to be looked through.

At full size and in full colour, one takes longer to draw and compress than its outline takes to find.
"""

import functools
import itertools
from pathlib import Path

from PIL import Image

from sonocut import colours
from sonocut.workflow.findings import ViewFindings
from sonocut.write.picture import draw_picture

_SIDE = 320
"""Pixels: about what a scanner gives a lesion and its surroundings."""
_GREYS = range(0, 256, 4)
"""Pillow tells no finer shades apart when it fits a picture to a palette."""
_COLOUR_STEPS = (0, 64, 128, 192, 255)
"""Of red, green and blue, for Doppler."""


@functools.cache
def _palette() -> Image.Image:
    entries = [
        *((grey, grey, grey) for grey in _GREYS),
        *itertools.product(_COLOUR_STEPS, repeat=3),
        *(colours.OUTLINE, colours.DIAMETER, colours.UNCHECKED),
    ]
    palette = Image.new("P", (1, 1))
    palette.putpalette([channel for entry in entries for channel in entry])
    return palette


def write_small_overlay(path: Path, findings: ViewFindings) -> None:
    """The picture as a PNG with a palette."""
    picture = draw_picture(findings, _SIDE).quantize(palette=_palette(), dither=Image.Dither.NONE)
    # Speckle compresses poorly, and the file is a tenth of a megabyte as it is.
    picture.save(path, "PNG", compress_level=0)
