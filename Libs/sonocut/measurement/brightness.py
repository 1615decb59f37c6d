"""The grey of a lesion and of the tissue round it, without what the scanner has drawn over them."""

from dataclasses import dataclass

import numpy as np

from sonocut.crop.box import Box
from sonocut.crop.burned_in import burned_in
from sonocut.crop.grey import to_grey
from sonocut.measurement.pieces import Body

_BAND_SHARE = 6
"""The band round a lesion is its size divided by this, and `_BAND_EXTRA` pixels more."""
_BAND_EXTRA = 2
_MAX_SAMPLES = 250_000
"""Of a larger neighbourhood, only every second, third or later pixel is looked at."""


def _strides(size: np.ndarray) -> np.ndarray:
    """How far to step along each axis to stay within the limit. The longest axes are thinned first."""
    strides = np.ones(len(size), int)
    while np.prod(np.ceil(size / strides)) > _MAX_SAMPLES:
        strides[(size / strides).argmax()] += 1
    return strides


def _widened(mask: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """A mask with so many pixels added to both sides along each axis. Doubling is far quicker than scipy's filter."""
    wide = mask.copy()
    for axis, margin in enumerate(margins.tolist()):
        lines = wide.swapaxes(0, axis)
        done = 0
        while done < margin:
            shift = min(done + 1, margin - done)
            lines[shift:] |= lines[:-shift]
            lines[:-shift] |= lines[shift:]
            done += shift
    return wide


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    """A lesion and a band of tissue round it, on a grid that may skip pixels."""

    origin: np.ndarray
    """The index in the image of the grid's first pixel."""
    strides: np.ndarray
    lesion: np.ndarray
    band: np.ndarray

    @classmethod
    def of(cls, body: Body, shape: tuple[int, ...]) -> "Neighbourhood":
        """Round a lesion on an image of this shape."""
        widths = body.box.size // _BAND_SHARE + _BAND_EXTRA
        box = body.box.widened(widths).clipped(shape)
        whole = body.within(box)
        strides = _strides(box.size)
        lesion = whole[tuple(slice(None, None, stride) for stride in strides)]
        if not lesion.any():  # it is thin enough to slip between the samples
            lesion, strides = whole, np.ones_like(strides)
        near = _widened(lesion, widths // strides)
        blurred_edge = _widened(lesion, np.ones_like(strides))
        return cls(box.low, strides, lesion, near & ~blurred_edge)

    @property
    def box(self) -> Box:
        """From the grid's first pixel to its last, on the image."""
        last = self.origin + (np.array(self.lesion.shape) - 1) * self.strides
        return Box.from_corners(self.origin, last + 1)

    def sample(self, array: np.ndarray) -> np.ndarray:
        """An image's or a mask's pixels on the grid."""
        return array[self.box.slices][tuple(slice(None, None, stride) for stride in self.strides)]

    def echoes(self, image: np.ndarray, scanned: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """The grey on the grid, and where it is an echo: in the scan, and not Doppler colour or a caliper."""
        ndim = self.lesion.ndim
        pixels = np.array(self.sample(image))
        is_scanned = np.ones_like(self.lesion) if scanned is None else self.sample(scanned)
        pixels[~is_scanned] = 0
        return to_grey(pixels, ndim), is_scanned & ~burned_in(pixels, ndim)


def brightness_ratio(body: Body, image: np.ndarray, scanned: np.ndarray | None) -> float | None:
    """The lesion's mean grey over that of the band round it. None where grey has no zero, or either has no echo."""
    around = Neighbourhood.of(body, image.shape[: body.box.ndim])
    grey, is_echo = around.echoes(image, scanned)
    lesion = grey[around.lesion & is_echo]
    tissue = grey[around.band & is_echo & (grey > 0)]  # black is outside the scan
    if not lesion.size or not tissue.size or grey.min() < 0:
        return None
    return float(lesion.mean() / tissue.mean())
