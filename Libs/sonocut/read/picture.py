"""PNG, TIFF, JPEG and BMP.

SimpleITK keeps 16-bit and float colour, which Pillow does not. But it completes a truncated JPEG or BMP silently and
misreads grey with alpha, so those go to Pillow.
"""

import contextlib
import struct
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PIL import BmpImagePlugin, ExifTags, Image, ImageOps, JpegImagePlugin, PngImagePlugin, TiffImagePlugin

from sonocut.calibration import PICTURE, Scale
from sonocut.crop.checks import check_size
from sonocut.errors import SonoCutError
from sonocut.read.files import damaged
from sonocut.read.itk import open_header, placement, read_itk
from sonocut.read.scan import Kind, Scan

FORMATS = {b"\x89PNG": "PNG", b"\xff\xd8": "JPEG", b"BM": "BMP"} | dict.fromkeys(TiffImagePlugin.PREFIXES, "TIFF")
_DECODERS: dict[str, Callable[[Path], Image.Image]] = {
    "PNG": PngImagePlugin.PngImageFile,
    "JPEG": JpegImagePlugin.JpegImageFile,
    "BMP": BmpImagePlugin.BmpImageFile,
    "TIFF": TiffImagePlugin.TiffImageFile,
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


def _layout(path: Path, name: str) -> tuple[bool, bool]:
    """Whether a PNG or TIFF is grey with alpha, and whether its white is 0."""
    with path.open("rb") as stream, warnings.catch_warnings(action="ignore"):
        start = stream.read(26)
        if name != "TIFF":
            return start[25:] == b"\x04", False
        try:
            tags = TiffImagePlugin.ImageFileDirectory_v2(start[: 16 if b"+" in start[:4] else 8])
            stream.seek(tags.next or 0)
            tags.load(stream)
        except (OSError, ValueError, struct.error) as error:
            raise damaged(path, error) from None
    return tags.get(TiffImagePlugin.SAMPLESPERPIXEL) == 2, tags.get(TiffImagePlugin.PHOTOMETRIC_INTERPRETATION) == 0


def read_picture(path: Path, name: str) -> Scan:
    """The picture as viewers show it. `name` is one of `FORMATS`."""
    if name in ("PNG", "TIFF"):
        grey_with_alpha, white_is_zero = _layout(path, name)
        if not grey_with_alpha:
            return read_itk(path, f"{name}ImageIO", white_is_zero)

    @contextlib.contextmanager
    def opened() -> Iterator[Image.Image]:
        try:  # not Image.open, whose own limit on size is lower than ours
            with _DECODERS[name](path) as picture:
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
        if name == "TIFF" and getattr(picture, "is_animated", False):
            raise SonoCutError(f"The file {path} has several pages of grey with alpha. Save it without alpha.")
        turn = _shown_to_stored(picture.getexif().get(ExifTags.Base.Orientation, 1), picture.size)
    to_lps = (np.eye(4) if name == "PNG" else placement(open_header(path, f"{name}ImageIO"))) @ turn
    return Scan(path, Kind.FRAME, to_lps, Scale(picture.size[::-1], reason=PICTURE), decode)
