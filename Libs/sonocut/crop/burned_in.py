"""What a scanner draws over the tissue: Doppler colour, calipers and text."""

import numpy as np
from scipy import ndimage

from sonocut.crop.grey import to_grey

_COLOUR_SHARE = 0.12
"""A pixel is coloured if a channel is this share of the brightest value away from the image's own tint."""
_GREY_SHARE, _COLOUR_ON_GREY_SHARE = 0.01, 0.05
"""Where tissue is as grey as the first, a fainter colour counts. Compression leaves little of a thin line's."""
_MOSTLY = 0.6
_TINT_BINS = 16
_MAX_TINT = 0.25
"""A tint map, such as sepia, is paler than this share of the brightest value. Doppler colour is not."""
_STROKE_WIDTH = 5
"""A square of this side fits in no stroke of a caliper or a letter."""
_STROKE_BRIGHTNESS = 0.85
"""Strokes are drawn in white or nearly so: this share of the brightest value."""
_STROKE_CONTRAST = 0.35
"""How far a stroke stands out, as such a share."""
_EDGE_SHARPNESS = 0.6
"""A stroke gains this share of its contrast from one pixel to the next. The beam blurs an echo more."""
_HALO = 3
"""Smoothing and compression smear a drawing over a square of this side."""


def _in_plane(side: int, ndim: int) -> tuple[int, ...]:
    """A filter's size that keeps to one frame or slice."""
    return (1,) * (ndim - 2) + (side, side)


def _coloured(pixels: np.ndarray, grey: np.ndarray, white: float) -> np.ndarray:
    """The pixels whose colour is not the one that tissue of their brightness has."""
    chroma = np.nan_to_num(pixels[..., :3] - grey[..., None]) / white
    strength = np.abs(chroma).max(axis=-1)
    is_bright = grey >= grey.mean()  # a tint shows most in bright tissue
    if np.mean(strength[is_bright] < _GREY_SHARE) > _MOSTLY:
        return np.asarray(strength > _COLOUR_ON_GREY_SHARE)
    bins = (grey / white * (_TINT_BINS - 1)).round().astype(int).clip(0, _TINT_BINS - 1)
    is_pale = strength < _MAX_TINT
    tints = np.zeros((_TINT_BINS, 3), np.float32)
    for level in np.unique(bins[is_pale]):
        tints[level] = np.median(chroma[is_pale & (bins == level)], axis=0)
    return np.asarray(np.abs(chroma - tints[bins]).max(axis=-1) > _COLOUR_SHARE)


def _strokes(grey: np.ndarray, white: float) -> np.ndarray:
    """The thin, white, sharp-edged lines and dots."""
    is_white = grey >= _STROKE_BRIGHTNESS * white
    if not is_white.any():
        return is_white
    contrast = grey - ndimage.grey_opening(grey, _in_plane(_STROKE_WIDTH, grey.ndim))
    drop = grey - ndimage.minimum_filter(grey, _in_plane(_HALO, grey.ndim))
    return np.asarray(is_white & (contrast > _STROKE_CONTRAST * white) & (drop > _EDGE_SHARPNESS * contrast))


def burned_in(pixels: np.ndarray, ndim: int) -> np.ndarray:
    """The pixels of a frame or volume, or of a part of one, that show a drawing and not an echo."""
    grey = to_grey(pixels, ndim)
    has_colour = pixels.ndim > ndim and pixels.shape[-1] >= 3
    brightest = float(np.nanmax(pixels[..., :3]) if has_colour else grey.max())
    white = float(np.iinfo(np.uint8).max) if pixels.dtype == np.uint8 else brightest
    if not white > 0:
        return np.zeros(grey.shape, bool)
    is_drawn = _strokes(grey, white) if ndim == 2 else np.zeros(grey.shape, bool)  # nobody draws in a volume
    if has_colour:
        is_drawn |= _coloured(pixels, grey, white)
    return np.asarray(ndimage.maximum_filter(is_drawn, _in_plane(_HALO, ndim))) if is_drawn.any() else is_drawn
