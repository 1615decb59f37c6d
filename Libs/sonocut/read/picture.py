"""Pictures that SimpleITK misreads, through Pillow: JPEG and BMP, which it completes silently if truncated, and
grey PNG with alpha, which it refuses.
"""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PIL import BmpImagePlugin, ExifTags, Image, ImageOps, JpegImagePlugin, PngImagePlugin

from sonocut.calibration import PICTURE, Scale
from sonocut.crop.box import check_size
from sonocut.read.files import damaged
from sonocut.read.itk import open_header, placement
from sonocut.read.scan import Kind, Scan

_FORMATS: dict[bytes, tuple[Callable[[Path], Image.Image], str]] = {
    b"\xff\xd8": (JpegImagePlugin.JpegImageFile, "JPEGImageIO"),
    b"BM": (BmpImagePlugin.BmpImageFile, "BMPImageIO"),
    b"\x89P": (PngImagePlugin.PngImageFile, ""),
}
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


def read_picture(path: Path, signature: bytes) -> Scan:
    """The picture as viewers show it. `signature` is the file's first two bytes."""
    decoder, image_io = _FORMATS[signature]

    @contextlib.contextmanager
    def opened() -> Iterator[Image.Image]:
        try:  # not Image.open, whose own limit on size is lower than ours
            with decoder(path) as picture:
                yield picture
        except (OSError, SyntaxError, ValueError) as error:
            raise damaged(path, error) from None

    def decode() -> np.ndarray:
        with opened() as picture:
            return np.asarray(
                ImageOps.exif_transpose(picture).convert("L" if picture.mode in ("1", "L", "LA") else "RGB")
            )[None]

    with opened() as picture:
        check_size(picture.size[::-1])
        turn = _shown_to_stored(picture.getexif().get(ExifTags.Base.Orientation, 1), picture.size)
    to_lps = (placement(open_header(path, image_io)) if image_io else np.eye(4)) @ turn
    return Scan(path, Kind.FRAME, to_lps, Scale(picture.size[::-1], reason=PICTURE), decode)
