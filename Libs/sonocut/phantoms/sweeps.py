"""Simulated freehand sweeps: a probe that passes over a lesion from one pole to the other."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from sonocut.phantoms.varied import varied_lesion

_SHAPE = (72, 160, 176)
_SPACING_MM = (0.5, 0.25, 0.25)
_FRAME_COUNTS = (25, 80)
_OVERRUN_SLICES = 5
"""The sweep starts this far before the lesion and ends this far past it."""
_UNEVENNESS = 0.6
"""The spread of the logarithm of the probe's speed."""
_WOBBLE_PX = (2.0, 5.0)
"""How far the hand wanders along the beam, and across it."""
_STEADY_FRAMES = 3


@dataclass(frozen=True)
class Sweep:
    """A cine and its truth, both (frame, row, col). The first and last frames miss the lesion."""

    frames: np.ndarray
    masks: np.ndarray


def _wandering(count: int, rng: np.random.Generator) -> np.ndarray:
    """A smooth random series with a spread of 1."""
    series = ndimage.gaussian_filter1d(rng.standard_normal(count), _STEADY_FRAMES)
    return np.asarray((series - series.mean()) / series.std())


def sweep(seed: int = 0) -> Sweep:
    """A sweep through a varied lesion, by a hand that speeds up, slows down and wanders."""
    scan = varied_lesion(seed, _SHAPE, _SPACING_MM)
    rng = np.random.default_rng(seed)
    count = int(rng.integers(*_FRAME_COUNTS))
    occupied = np.flatnonzero(scan.mask.any(axis=(1, 2)))
    ends = np.clip([occupied[0] - _OVERRUN_SLICES, occupied[-1] + _OVERRUN_SLICES], 0, _SHAPE[0] - 2)
    travelled = np.exp(_UNEVENNESS * _wandering(count, rng)).cumsum()
    places = np.interp(travelled, travelled[[0, -1]], ends)
    shifts = np.stack([reach * _wandering(count, rng) for reach in _WOBBLE_PX], axis=1).round()

    frames, masks = [], []
    for place, shift in zip(places, shifts, strict=True):
        before = int(place)
        share = place - before
        frame = (1 - share) * scan.image[before] + share * scan.image[before + 1]
        frames.append(ndimage.shift(frame, shift, order=0, mode="reflect").round().astype(scan.image.dtype))
        masks.append(ndimage.shift(scan.mask[round(place)], shift, order=0))
    return Sweep(np.array(frames), np.array(masks))
