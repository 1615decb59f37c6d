"""B-mode image formation: scatterers, point-spread function, attenuation and log compression."""

from collections.abc import Sequence
from enum import StrEnum

import numpy as np
from scipy import ndimage

BEAM_AXIS = -2
"""The beam runs down the rows, on a frame and in a volume."""
_RECEIVER_NOISE_DB = -34
_TISSUE_GREY = 0.58
"""Where normal tissue lies on the display, from 0 for black to 1 for white."""
_WHITE = 255
_SHADOW_BLUR = 2
"""A shadow's edge is this many times as soft as the beam is wide."""
_LEAST_POWER = 1e-12


class Amplitudes(StrEnum):
    """How the scatterers' amplitudes are distributed."""

    FIXED = "fixed"
    NORMAL = "normal"
    UNIFORM = "uniform"


def scatterers(shape: Sequence[int], rng: np.random.Generator, amplitudes: str = Amplitudes.NORMAL) -> np.ndarray:
    """One complex echo for each cell, of unit mean power and random phase."""
    size = tuple(shape)
    match Amplitudes(amplitudes):
        case Amplitudes.NORMAL:
            amplitude = rng.standard_normal(size, np.float32)
        case Amplitudes.UNIFORM:
            amplitude = rng.random(size, np.float32) * np.float32(3**0.5)
        case Amplitudes.FIXED:
            amplitude = np.ones(size, np.float32)
    phase = rng.random(size, np.float32) * np.float32(2 * np.pi)
    return amplitude * (np.cos(phase) + 1j * np.sin(phase))


def mottle(shape: Sequence[int], scale: float | Sequence[float], rng: np.random.Generator) -> np.ndarray:
    """A smooth random field of unit variance, with patches about `scale` cells across."""
    knots = np.ceil(np.array(shape) / scale).astype(int) + 2
    field = rng.standard_normal(knots).astype(np.float32)
    for axis, length in enumerate(shape):
        identity = np.eye(knots[axis], dtype=np.float32)
        spline = ndimage.zoom(identity, (length / knots[axis], 1), mode="nearest")
        stretched = np.tensordot(spline, field, (1, axis))
        field = np.moveaxis(stretched, 0, axis)
    return field / field.std()


def _echo_gain(echo_db: np.ndarray, loss_db: np.ndarray | float, beam_width: float) -> np.ndarray:
    """The amplitude that comes back from each cell, after the loss on the way and with the receiver's noise."""
    loss_in_cell = np.broadcast_to(np.float32(loss_db), echo_db.shape)
    loss_on_the_way = np.cumsum(loss_in_cell, axis=BEAM_AXIS)
    shadow_db = ndimage.gaussian_filter1d(loss_on_the_way, _SHADOW_BLUR * beam_width, axis=-1)
    gain = np.float32(10) ** ((echo_db - shadow_db) / 20)
    noise = 10 ** (_RECEIVER_NOISE_DB / 20)
    return np.asarray(np.hypot(gain, noise).astype(np.float32))


def _log_compressed(power: np.ndarray, range_db: float) -> np.ndarray:
    """Echo power as the display's grey levels."""
    decibels = 10 * np.log10(power + _LEAST_POWER)
    brightness = np.clip(_TISSUE_GREY + decibels / range_db, 0, 1)
    return np.asarray((brightness * _WHITE).round().astype(np.uint8))


def b_mode(
    echo_db: np.ndarray,
    rng: np.random.Generator,
    *,
    psf: Sequence[float],
    loss_db: np.ndarray | float = 0.0,
    cells: np.ndarray | None = None,
    range_db: float = 55.0,
    looks: int = 1,
) -> np.ndarray:
    """Image a tissue map, as grey levels of its shape. The beam runs down the last axis but one.

    Parameters
    ----------
    echo_db : (rows, cols) or (slices, rows, cols) array, each cell's backscatter against normal tissue.
    psf : The standard deviation of the pulse's Gaussian envelope on each axis, in cells.
    loss_db : The attenuation in each cell that time-gain compensation leaves over. Along a beam it adds up to a shadow.
    cells : Scatterers to use in place of random ones.
    range_db : The display's dynamic range.
    looks : How many speckle patterns are compounded.
    """
    gain = _echo_gain(echo_db, loss_db, beam_width=psf[-1])
    power = np.zeros(echo_db.shape, np.float32)
    for _ in range(looks):
        echoes = scatterers(echo_db.shape, rng) if cells is None else cells
        received = ndimage.gaussian_filter(echoes * gain, psf)
        power += np.abs(received) ** 2
    power_lost_to_blur = np.prod(2 * np.sqrt(np.pi) * np.array(psf))
    power *= power_lost_to_blur / looks
    return _log_compressed(power, range_db)
