"""TIFF files from ImageJ and OME, whose description says which pages are time, depth and channels."""

import dataclasses
import math
import re

import numpy as np

from sonocut.errors import SonoCutError
from sonocut.read.raster import Axes, Raster

_IMAGEJ_KEYS = {"T": "frames", "Z": "slices", "C": "channels"}
_RGB = 3


def _number(pattern: str, description: str) -> int:
    found = re.search(pattern, description, re.MULTILINE)
    return int(found[1]) if found else 1


def _layout(description: str, channels_in_a_page: int) -> dict[str, int]:
    """The number of pages along T, Z and C, the slowest first. It is empty if the description does not say."""
    if description.startswith("ImageJ="):
        return {letter: _number(rf"^{key}=(\d+)", description) for letter, key in _IMAGEJ_KEYS.items()}
    order = re.search(r'DimensionOrder="XY([ZCT]{3})"', description)
    if order is None:
        return {}
    sizes = {letter: _number(rf'\bSize{letter}="(\d+)"', description) for letter in reversed(order[1])}
    return sizes | {"C": sizes["C"] // channels_in_a_page}


def as_hyperstack(raster: Raster, description: str) -> Raster:
    """The raster with its pages sorted into the axes that the description names, if it names any."""
    pages = raster.axes
    sizes = _layout(description, pages.channels)
    if not sizes or math.prod(sizes.values()) != pages.slices:
        return raster
    if sizes["C"] * pages.channels not in (pages.channels, _RGB):
        raise SonoCutError(
            f"The file {raster.path} has {sizes['C']} channels, and does not say which is the B-mode image. "
            "Save that channel alone."
        )
    axes = Axes(sizes["T"], sizes["Z"], pages.rows, pages.cols, sizes["C"] * pages.channels)
    time, depth, channel = (list(sizes).index(letter) for letter in "TZC")

    def decode() -> np.ndarray:
        values = raster.decode().reshape(*sizes.values(), pages.rows, pages.cols, pages.channels)
        return values.transpose(time, depth, 3, 4, channel, 5).reshape(axes)

    return dataclasses.replace(raster, axes=axes, decode=decode)
