"""PNG, TIFF, JPEG, BMP, GIF and WebP, as viewers show them.

SimpleITK keeps 16-bit and float colour, which Pillow does not. But it completes a truncated JPEG or BMP silently, and
misreads grey with alpha, animations and turned pictures. It is also slow to load, so it is imported only when needed.
"""

import contextlib
import dataclasses
import struct
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import (
    BmpImagePlugin,
    ExifTags,
    GifImagePlugin,
    Image,
    ImageOps,
    ImageSequence,
    JpegImagePlugin,
    PngImagePlugin,
    TiffImagePlugin,
    WebPImagePlugin,
)

from sonocut.calibration import PICTURE
from sonocut.read.hyperstack import as_hyperstack
from sonocut.read.problems import damaged
from sonocut.read.raster import Axes, Raster

_SIGNATURES = {b"\x89PNG": "PNG", b"\xff\xd8": "JPEG", b"BM": "BMP", b"GIF8": "GIF"}
_SIGNATURES |= dict.fromkeys(TiffImagePlugin.PREFIXES, "TIFF")
_DECODERS: dict[str, Callable[[IO[bytes]], Image.Image]] = {
    "PNG": PngImagePlugin.PngImageFile,
    "JPEG": JpegImagePlugin.JpegImageFile,
    "BMP": BmpImagePlugin.BmpImageFile,
    "TIFF": TiffImagePlugin.TiffImageFile,
    "GIF": GifImagePlugin.GifImageFile,
    "WEBP": WebPImagePlugin.WebPImageFile,
}
"""Not `Image.open`, whose own limit on size is lower than ours. Given a path, they garble a turned TIFF."""
_GREY_MODES = ("1", "L")
_DEEP_MODES = ("I", "F")
"""How the names of Pillow's modes start that have more than 8 bits."""
_UPRIGHT = 1
_BOTTOM_UP = 4
_TURNS = {2: (0, 1, 0), 3: (0, 1, 1), 4: (0, 0, 1), 5: (1, 0, 0), 6: (1, 0, 1), 7: (1, 1, 1), 8: (1, 1, 0)}
"""For each EXIF orientation: are columns and rows swapped, and is each stored axis reversed?"""
_WHITE_IS_ZERO = 0
_PLAIN_PHOTOMETRICS = (0, 1, 2, 3)
"""White is zero, black is zero, RGB and palette."""
_BIG_TIFF_MARK = b"+"
_PNG_DEPTH_AT = 24
_PNG_DEEP_COLOUR = (b"\x10\x02", b"\x10\x06")
"""The bit depth and colour type of 16-bit RGB and RGBA."""


def picture_format(start: bytes) -> str | None:
    """The format that a file's first bytes announce, if it is a picture's."""
    if start[:4] == b"RIFF" and start[8:12] == b"WEBP":
        return "WEBP"
    return next((name for signature, name in _SIGNATURES.items() if start.startswith(signature)), None)


@contextlib.contextmanager
def _opened(path: Path, name: str) -> Iterator[Image.Image]:
    try:
        with warnings.catch_warnings(action="ignore"), path.open("rb") as stream, _DECODERS[name](stream) as picture:
            yield picture
    except (OSError, SyntaxError, ValueError, EOFError, struct.error) as error:
        raise damaged(path, error) from None


def _shown_to_stored(orientation: int, stored_size: tuple[int, int]) -> np.ndarray:
    """From a pixel as viewers show it to the same pixel as it is stored."""
    is_swapped, *is_reversed = _TURNS.get(orientation, (0, 0, 0))
    matrix = np.eye(4)[[1, 0, 2, 3] if is_swapped else [0, 1, 2, 3]]
    for axis in np.flatnonzero(is_reversed):
        matrix[axis] *= -1
        matrix[axis, 3] = stored_size[axis] - 1
    return matrix


def _aspect(across: Any, down: Any) -> float:
    """A pixel's height over its width, from the pixels that a length holds each way."""
    is_stated = across and down and float(across) > 0 and float(down) > 0
    return float(across) / float(down) if is_stated else 1.0


def _stored_aspect(picture: Image.Image) -> float:
    densities = picture.info.get("jfif_density") or picture.info.get("aspect") or picture.info.get("dpi") or (1, 1)
    return _aspect(*densities)


def _slicers_placement(path: Path, name: str, orientation: int, stored_size: tuple[int, int]) -> np.ndarray:
    """Slicer turns no picture. It only mirrors a TIFF, and takes a print resolution for the spacing."""
    to_stored = _shown_to_stored(orientation, stored_size)
    if name == "TIFF":
        mirroring = orientation if orientation <= _BOTTOM_UP else orientation - _BOTTOM_UP
        to_stored = _shown_to_stored(mirroring, stored_size) @ to_stored
    if name not in ("JPEG", "BMP", "TIFF"):
        return to_stored
    from sonocut.read import itk

    return np.asarray(itk.placement(itk.open_header(path, f"{name}ImageIO")) @ to_stored)


def _wanted_mode(picture: Image.Image) -> str:
    """Grey of any depth, or RGB. Transparency is kept as alpha, since a mask may be drawn in it."""
    if picture.mode.startswith(_DEEP_MODES):
        return picture.mode
    if picture.has_transparency_data:
        return "RGBA"
    return "L" if picture.mode in _GREY_MODES else "RGB"


def _by_pillow(path: Path, name: str) -> Raster:
    with _opened(path, name) as picture:
        # Pillow would decode a PNG to look for an orientation after its pixels.
        has_exif = name != "PNG" or "exif" in picture.info
        orientation = picture.getexif().get(ExifTags.Base.Orientation, _UPRIGHT) if has_exif else _UPRIGHT
        is_swapped = bool(_TURNS.get(orientation, (0,))[0])
        count = getattr(picture, "n_frames", 1)
        mode = _wanted_mode(picture)
        aspect = _stored_aspect(picture)
        # Pillow gives a TIFF's size as it is shown, and the others' as they are stored.
        cols, rows = picture.size[::-1] if is_swapped and name != "TIFF" else picture.size
    items, pages = (1, count) if name == "TIFF" else (count, 1)
    axes = Axes(items, pages, rows, cols, Image.getmodebands(mode))

    def decode() -> np.ndarray:
        with _opened(path, name) as picture:
            shown = (ImageOps.exif_transpose(page) if has_exif else page for page in ImageSequence.Iterator(picture))
            values = np.array([np.asarray(page if page.mode == mode else page.convert(mode)) for page in shown])
        return values.astype(values.dtype.newbyteorder("="), copy=False).reshape(axes)

    to_lps = _slicers_placement(path, name, orientation, (rows, cols) if is_swapped else (cols, rows))
    shown_aspect = 1 / aspect if is_swapped else aspect
    return Raster(path, axes, decode, to_lps, reason=PICTURE, pixel_aspect=shown_aspect, is_picture=True)


def _by_itk(path: Path, name: str, aspect: float, white_is_zero: bool = False) -> Raster:
    """ITK gives a TIFF's stored values, whichever end is white."""
    from sonocut.read import itk

    reader = itk.open_header(path, f"{name}ImageIO")
    axes = itk.axes_of(reader)

    def decode() -> np.ndarray:
        values = itk.decode(reader)
        if white_is_zero and axes.channels == 1:
            return np.asarray(-values if values.dtype.kind == "f" else ~values)
        return values

    return Raster(path, axes, decode, itk.placement(reader), reason=PICTURE, pixel_aspect=aspect, is_picture=True)


def _open_png(path: Path) -> Raster:
    with path.open("rb") as stream:
        is_deep_colour = stream.read(_PNG_DEPTH_AT + 2)[_PNG_DEPTH_AT:] in _PNG_DEEP_COLOUR
    raster = _by_pillow(path, "PNG")
    return _by_itk(path, "PNG", raster.pixel_aspect) if is_deep_colour else raster


def _tiff_tags(path: Path) -> TiffImagePlugin.ImageFileDirectory_v2:
    """The first page's tags. Pillow opens no TIFF whose pixels it cannot decode."""
    with path.open("rb") as stream, warnings.catch_warnings(action="ignore"):
        start = stream.read(16)
        try:
            tags = TiffImagePlugin.ImageFileDirectory_v2(start if _BIG_TIFF_MARK in start[:4] else start[:8])
            stream.seek(tags.next or 0)
            tags.load(stream)
        except (OSError, ValueError, struct.error) as error:
            raise damaged(path, error) from None
    return tags


def _open_tiff(path: Path) -> Raster:
    tags = _tiff_tags(path)
    photometric = tags.get(TiffImagePlugin.PHOTOMETRIC_INTERPRETATION, 1)
    is_upright = tags.get(ExifTags.Base.Orientation, _UPRIGHT) in (_UPRIGHT, _BOTTOM_UP)
    is_grey_with_alpha = tags.get(TiffImagePlugin.SAMPLESPERPIXEL) == 2
    has_whole_bytes = min(tags.get(TiffImagePlugin.BITSPERSAMPLE, (1,))) >= 8
    aspect = _aspect(tags.get(TiffImagePlugin.X_RESOLUTION), tags.get(TiffImagePlugin.Y_RESOLUTION))
    if is_upright and has_whole_bytes and photometric in _PLAIN_PHOTOMETRICS and not is_grey_with_alpha:
        raster = _by_itk(path, "TIFF", aspect, white_is_zero=photometric == _WHITE_IS_ZERO)
    else:
        raster = _by_pillow(path, "TIFF")
    return as_hyperstack(raster, str(tags.get(TiffImagePlugin.IMAGEDESCRIPTION, "")))


def open_picture(path: Path, name: str) -> Raster:
    """Read the header of a picture whose `picture_format` is `name`."""
    if name == "PNG":
        return _open_png(path)
    if name == "TIFF":
        return _open_tiff(path)
    return dataclasses.replace(_by_pillow(path, name), is_lossy=name in ("JPEG", "WEBP"))
