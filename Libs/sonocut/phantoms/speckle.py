"""B-mode image formation: scatterers, point-spread function, attenuation and log compression."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage


def scatterers(shape: Sequence[int], rng: np.random.Generator, amplitudes: str = "normal") -> np.ndarray:
    """One complex echo a cell, of unit mean power and random phase.

    `amplitudes` is their distribution: "normal", "uniform" or "fixed".
    """
    size = tuple(shape)
    if amplitudes == "normal":
        amplitude = rng.standard_normal(size, np.float32)
    elif amplitudes == "uniform":
        amplitude = rng.random(size, np.float32) * np.float32(3**0.5)
    else:
        amplitude = np.ones(size, np.float32)
    phase = rng.random(size, np.float32) * np.float32(2 * np.pi)
    return amplitude * (np.cos(phase) + 1j * np.sin(phase))


def mottle(shape: Sequence[int], scale: float | Sequence[float], rng: np.random.Generator) -> np.ndarray:
    """A smooth random field of unit variance, with patches about `scale` cells across."""
    cells = np.ceil(np.array(shape) / scale).astype(int) + 2
    field = rng.standard_normal(cells).astype(np.float32)
    for axis, length in enumerate(shape):
        spline = ndimage.zoom(np.eye(cells[axis], dtype=np.float32), (length / cells[axis], 1), mode="nearest")
        field = np.moveaxis(np.tensordot(spline, field, (1, axis)), 0, axis)
    return field / field.std()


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
    """Image a tissue map. The beam runs down the last axis but one.

    `echo_db` is each cell's backscatter against normal tissue, and `loss_db` the attenuation in it
    that time-gain compensation leaves over; what adds up along a beam casts a shadow. `psf` is the
    standard deviation of the pulse's Gaussian envelope on each axis, in cells. `looks` above 1
    compounds that many speckle patterns. `cells` replaces the default scatterers.
    """
    loss = np.cumsum(np.broadcast_to(np.float32(loss_db), echo_db.shape), axis=-2)
    gain = np.float32(10) ** ((echo_db - ndimage.gaussian_filter1d(loss, 2 * psf[-1], axis=-1)) / 20)
    gain = np.hypot(gain, 10 ** (-34 / 20)).astype(np.float32)  # receiver noise
    power = np.zeros(echo_db.shape, np.float32)
    for _ in range(looks):
        echoes = scatterers(echo_db.shape, rng) if cells is None else cells
        power += np.abs(ndimage.gaussian_filter(echoes * gain, psf)) ** 2
    power *= np.prod(2 * np.sqrt(np.pi) * np.array(psf)) / looks  # undo the blur's loss of power
    decibels = 10 * np.log10(power + 1e-12)
    return (np.clip(0.58 + decibels / range_db, 0, 1) * 255).round().astype(np.uint8)
