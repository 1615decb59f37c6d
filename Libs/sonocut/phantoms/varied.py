"""Phantoms whose size, contrast, borders and scanner settings are all drawn from a seed."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from sonocut.phantoms.shapes import Phantom, blob, box_round
from sonocut.phantoms.speckle import b_mode, mottle


def _tissue(level: np.ndarray, across: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Backscatter and attenuation of a mottled lesion, `across` cells deep, in layered tissue."""
    shape = level.shape
    inside = 0.5 - 0.5 * np.tanh((level - 1) / rng.uniform(0.01, 0.09))  # a sharp to weak border
    contrast = rng.uniform(4, 9) if rng.random() < 0.25 else -rng.uniform(4, 14)
    layers = [across * rng.uniform(0.5, 1.5)] * level.ndim
    layers[-2] = across * rng.uniform(0.06, 0.3)
    around = mottle(shape, layers, rng) * rng.uniform(0, 3)
    within = contrast + mottle(shape, across * rng.uniform(0.08, 0.25), rng) * rng.uniform(0, 2.5)
    echo = inside * within + (1 - inside) * around
    rim = np.exp(-(((level - 1) / 0.05) ** 2))
    if rng.random() < 0.3:
        echo += rim * rng.uniform(-5, 5)
    loss = inside * rng.uniform(-3, 6) / across + rng.uniform(-3, 6) / shape[-2]
    if rng.random() < 0.5:  # refraction at the flanks, where the beam runs along the rim
        loss += rim**4 * rng.uniform(5, 25) / across
    return echo, loss


def hifu_frame(seed: int = 0, box: str = "loose") -> Phantom:
    """A 3.5 MHz sector frame of a fibroid, seen through a water tank and the abdominal wall."""
    rng = np.random.default_rng(seed)
    pixel, apex, half_angle = 0.4, 40.0, 0.58  # mm, mm above the frame, radians
    depth, angle = np.meshgrid(
        np.arange(apex, apex + 192, pixel), np.linspace(-half_angle, half_angle, 320), indexing="ij"
    )
    rows, cols = np.mgrid[:480, :640] * pixel
    down, side = rows + apex, cols - 128
    radii = rng.uniform(15, 38) * rng.uniform(0.8, 1.2, 2)
    centre = (apex + rng.uniform(95, 130), rng.uniform(-20, 20))
    both = [np.r_[(depth * np.cos(angle)).ravel(), down.ravel()], np.r_[(depth * np.sin(angle)).ravel(), side.ravel()]]
    on_beams, on_frame = np.split(blob(both, centre, radii, rng, rng.uniform(0.01, 0.1)), [depth.size])
    echo, loss = _tissue(on_beams.reshape(depth.shape), 2 * radii[0] / pixel, rng)
    below_skin = depth * np.cos(angle) - apex - rng.uniform(18, 32)
    echo += 12 * np.exp(-((below_skin / 2) ** 2)) + 6 * np.exp(-(((below_skin - 14) / 1.5) ** 2))
    echo[below_skin < -3] = -32
    beams = b_mode(echo, rng, psf=(1.1, rng.uniform(1.2, 2.2)), loss_db=loss, range_db=rng.uniform(45, 65))
    place = [(np.hypot(down, side) - apex) / pixel, (np.arctan2(side, down) / half_angle + 1) * 319 / 2]
    mask = on_frame.reshape(rows.shape) < 1
    return Phantom(ndimage.map_coordinates(beams, place, order=1), mask, box_round(mask, box, rng), (pixel, pixel))


def varied_lesion(
    seed: int = 0,
    shape: Sequence[int] = (256, 256),
    spacing: Sequence[float] | None = None,
    box: str = "loose",
) -> Phantom:
    """One lesion in a linear scan, or in a volume when `shape` has three numbers."""
    rng = np.random.default_rng(seed)
    steps = np.array(spacing or [0.5] * len(shape))
    extent = steps * shape
    radii = extent.min() * rng.uniform(0.13, 0.23) * rng.uniform(0.75, 1.25, len(shape))
    grid = np.meshgrid(*(np.arange(n) * step for n, step in zip(shape, steps, strict=True)), indexing="ij", sparse=True)
    level = blob(grid, extent * rng.uniform(0.45, 0.55, len(shape)), radii, rng, rng.uniform(0.01, 0.14))
    echo, loss = _tissue(level, 2 * radii[-2] / steps[-2], rng)
    psf = rng.uniform(1.0, 2.2, len(shape)) * steps.min() / steps
    psf[-2] = rng.uniform(0.7, 1.2)
    image = b_mode(
        echo, rng, psf=np.maximum(psf, 0.6), loss_db=loss, range_db=rng.uniform(45, 65), looks=int(rng.integers(1, 3))
    )
    return Phantom(image, level < 1, box_round(level < 1, box, rng), tuple(steps.tolist()))
