"""JPEG and BMP, through Pillow: ITK fills the rest of a truncated one with grey and reports nothing."""

from pathlib import Path

import numpy as np
from PIL import BmpImagePlugin, ExifTags, ImageOps, JpegImagePlugin

from sonocut.calibration import PICTURE
from sonocut.crop.box import check_size
from sonocut.read.files import damaged
from sonocut.read.itk import open_header, placement
from sonocut.read.scan import Kind, Scan

# For each EXIF orientation: are columns and rows swapped, and is each stored axis reversed?
_TURNS = {2: (0, 1, 0), 3: (0, 1, 1), 4: (0, 0, 1), 5: (1, 0, 0), 6: (1, 0, 1), 7: (1, 1, 1), 8: (1, 1, 0)}


def _shown_to_stored(orientation: int, size: tuple[int, int]) -> np.ndarray:
    """Viewers turn a picture by its EXIF orientation, and Slicer does not."""
    swapped, *reverse = _TURNS.get(orientation, (0, 0, 0))
    matrix = np.eye(4)[[1, 0, 2, 3] if swapped else [0, 1, 2, 3]]
    for axis in np.flatnonzero(reverse):
        matrix[axis] *= -1
        matrix[axis, 3] = size[axis] - 1
    return matrix


def read_picture(path: Path) -> Scan:
    """The picture as viewers show it."""
    try:
        with path.open("rb") as stream:
            is_jpeg = stream.peek(1)[:1] == b"\xff"
            # Not Image.open, whose own limit on size is lower than ours.
            picture = (JpegImagePlugin.JpegImageFile if is_jpeg else BmpImagePlugin.BmpImageFile)(stream)
            check_size(picture.size[::-1])
            turn = _shown_to_stored(picture.getexif().get(ExifTags.Base.Orientation, 1), picture.size)
            pixels = np.asarray(ImageOps.exif_transpose(picture).convert("L" if picture.mode in ("1", "L") else "RGB"))
    except (OSError, SyntaxError, ValueError) as error:
        raise damaged(path, error) from None
    to_lps = placement(open_header(path, "JPEGImageIO" if is_jpeg else "BMPImageIO")) @ turn
    return Scan(path, Kind.FRAME, pixels[None], to_lps, lambda _box: PICTURE)
