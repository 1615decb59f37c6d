"""Phantoms of the papers' own experiments: lesions 10 dB darker than their surroundings."""

import numpy as np

from sonocut.phantoms.shapes import Phantom, blob, box_round
from sonocut.phantoms.speckle import b_mode, scatterers

CONTRAST_DB = -10.0
THREE_TUMOUR_KINDS = ("one distribution", "three distributions", "complex shapes")
_PSF = (0.9, 1.6)


def _lesion(seed: int, shape: tuple[int, int], radii: tuple[float, float], pixel: float) -> Phantom:
    rng = np.random.default_rng(seed)
    centre = np.array(shape) / 2 + rng.uniform(-8, 8, 2)
    mask = blob(np.indices(shape), centre, radii * rng.uniform(0.9, 1.1, 2), rng) < 1
    loss = (3 / shape[0] + mask * 1.5 / (2 * radii[0])).astype(np.float32)
    image = b_mode(mask * CONTRAST_DB, rng, psf=_PSF, loss_db=loss)
    return Phantom(image, mask, box_round(mask, "loose", rng), (pixel, pixel))


def fibroid(seed: int = 0) -> Phantom:
    """A fibroid of about 55 mm with a faint shadow, in a box of about Xu's size."""
    return _lesion(seed, (360, 420), (70, 82), 0.35)


def nodule(seed: int = 0) -> Phantom:
    """A thyroid nodule of about 12 mm."""
    return _lesion(seed, (220, 260), (38, 46), 0.13)


def three_tumours(seed: int = 0, kind: str = THREE_TUMOUR_KINDS[0]) -> Phantom:
    """Xu's figure 12, with the whole image as the box. `parts` holds each tumour."""
    rng = np.random.default_rng(seed)
    shape, different = (340, 400), THREE_TUMOUR_KINDS.index(kind) > 0
    cells, parts = scatterers(shape, rng), dict[str, np.ndarray]()
    for centre, amplitudes in zip([(95, 100), (100, 298), (245, 200)], ("fixed", "normal", "uniform"), strict=True):
        tumour = (
            blob(np.indices(shape), centre, rng.uniform(54, 66, 2), rng, 0.2 if kind == "complex shapes" else 0.0) < 1
        )
        if different:
            cells = np.where(tumour, scatterers(shape, rng, amplitudes), cells)
        parts[f"tumour {len(parts) + 1}"] = tumour
    mask = np.logical_or.reduce(list(parts.values()))
    image = b_mode(mask * CONTRAST_DB, rng, psf=_PSF, loss_db=2 / shape[0], cells=cells)
    return Phantom(image, mask, (0, 0, *shape), (0.35, 0.35), parts)


def neck(seed: int = 0) -> Phantom:
    """A transverse neck: muscle, a thyroid lobe with a nodule, and the trachea with its bright wall and shadow.

    The box is round the nodule. `parts` holds "gland", "trachea" and "view", the area that shows all three.
    """
    rng = np.random.default_rng(seed)
    shape = (300, 380)
    grid = rows, cols = np.indices(shape)
    middle = np.array([175, 270]) + rng.uniform(-6, 6, 2)
    airway = np.hypot(np.minimum(rows - middle[0], 0), cols - middle[1]) / rng.uniform(52, 60)
    trachea = airway < 1
    mask = blob(grid, np.array([150, 125]) + rng.uniform(-6, 6, 2), rng.uniform(38, 48, 2), rng) < 1
    lobes = (blob(grid, (160, 130), (100, 112), rng, 0.02) < 1) | (blob(grid, (125, 285), (55, 120), rng, 0.02) < 1)
    gland = lobes & ~trachea & ~mask
    wall = (airway >= 1) & (airway < 1.09) & (rows < middle[0] - 15)
    fascia = np.abs((rows + 4 * np.sin(cols / 45)) % 24 - 12) < 1.5
    echo = np.select([mask, wall, gland, rows < 8, fascia & (rows < 70)], [2 + CONTRAST_DB, 10, 2, 9, 5], -3.0)
    air = np.diff(trachea, axis=0, prepend=False) * 24.0  # air reflects nearly everything at its surface
    image = b_mode(echo, rng, psf=_PSF, loss_db=3 / shape[0] + air)
    view = (rows >= 70) & (rows < 240) & (cols >= 50) & (cols < 350)
    return Phantom(
        image, mask, box_round(mask, "loose", rng), (0.13, 0.13), {"gland": gland, "trachea": trachea, "view": view}
    )
