"""Reference outlines and structures, as image files."""

from pathlib import Path

import numpy as np

from sonocut.crop.grey import to_grey
from sonocut.errors import SonoCutError
from sonocut.read.files import read_scan


def read_mask(path: Path, shape: tuple[int, ...], frame: int | None = None) -> np.ndarray:
    """A mask for an image of this shape: every pixel that is not 0. A stack gives its `frame` for a 2D shape."""
    scan = read_scan(path)
    pixels = scan.pixels if len(shape) == 3 else scan.frame(frame if len(scan.pixels) > 1 else 0)
    if pixels.shape[: len(shape)] != shape:
        raise SonoCutError(f"The mask {path} has shape {pixels.shape[: len(shape)]}, but the image has {shape}.")
    grey = to_grey(pixels, len(shape))
    is_lossy = path.suffix.lower() in (".jpg", ".jpeg")
    return np.asarray(grey > (grey.max() / 2 if is_lossy else 0))
