"""Phantoms of the papers' own experiments: lesions 10 dB darker than their surroundings.

Sizes and positions are in pixels, as (row, col). A pair named in the plural is the range that a value is drawn from.
"""

import numpy as np

from sonocut.crop.box import Box
from sonocut.phantoms.shapes import Phantom, blob, box_round
from sonocut.phantoms.speckle import Amplitudes, b_mode, scatterers

CONTRAST_DB = -10.0
_PSF = (0.9, 1.6)
_FIBROID_PIXEL_MM = 0.35
_THYROID_PIXEL_MM = 0.13
_FADING_DB = 3
"""How much darker a frame's last row is than its first."""

_LESION_SHIFTS = (-8, 8)
_LESION_SCALES = (0.9, 1.1)
_LESION_SHADOW_DB = 1.5


def _lesion(seed: int, shape: tuple[int, int], radii: tuple[float, float], pixel_mm: float) -> Phantom:
    """One lesion near the middle of even tissue."""
    rng = np.random.default_rng(seed)
    centre = np.array(shape) / 2 + rng.uniform(*_LESION_SHIFTS, 2)
    drawn_radii = radii * rng.uniform(*_LESION_SCALES, 2)
    mask = blob(np.indices(shape), centre, drawn_radii, rng) < 1
    lesion_height = 2 * radii[0]
    loss_db = _FADING_DB / shape[0] + mask * _LESION_SHADOW_DB / lesion_height
    image = b_mode(mask * CONTRAST_DB, rng, psf=_PSF, loss_db=loss_db.astype(np.float32))
    return Phantom(image, mask, box_round(mask, "loose", rng), (pixel_mm, pixel_mm))


def fibroid(seed: int = 0) -> Phantom:
    """A fibroid of about 55 mm with a faint shadow, in a box of about Xu's size."""
    return _lesion(seed, shape=(360, 420), radii=(70, 82), pixel_mm=_FIBROID_PIXEL_MM)


def nodule(seed: int = 0) -> Phantom:
    """A thyroid nodule of about 12 mm."""
    return _lesion(seed, shape=(220, 260), radii=(38, 46), pixel_mm=_THYROID_PIXEL_MM)


_TUMOURS_SHAPE = (340, 400)
_TUMOUR_CENTRES = ((95, 100), (100, 298), (245, 200))
_TUMOUR_RADII = (54, 66)
_TUMOURS_FADING_DB = 2
_TUMOUR_KINDS = {
    # Whether each tumour's scatterers have a distribution of their own, and the height of its lobes.
    "one distribution": (False, 0.0),
    "three distributions": (True, 0.0),
    "complex shapes": (True, 0.2),
}
THREE_TUMOUR_KINDS = tuple(_TUMOUR_KINDS)


def three_tumours(seed: int = 0, kind: str = THREE_TUMOUR_KINDS[0]) -> Phantom:
    """Xu's figure 12, with the whole image as the box. `parts` holds each tumour."""
    rng = np.random.default_rng(seed)
    has_own_scatterers, lobes = _TUMOUR_KINDS[kind]
    shape = _TUMOURS_SHAPE
    cells = scatterers(shape, rng)
    mask = np.zeros(shape, bool)
    parts = {}
    for number, (centre, amplitudes) in enumerate(zip(_TUMOUR_CENTRES, Amplitudes, strict=True), start=1):
        radii = rng.uniform(*_TUMOUR_RADII, 2)
        tumour = blob(np.indices(shape), centre, radii, rng, lobes) < 1
        if has_own_scatterers:
            cells = np.where(tumour, scatterers(shape, rng, amplitudes), cells)
        parts[f"tumour {number}"] = tumour
        mask |= tumour
    image = b_mode(mask * CONTRAST_DB, rng, psf=_PSF, loss_db=_TUMOURS_FADING_DB / shape[0], cells=cells)
    return Phantom(image, mask, Box.whole(shape), (_FIBROID_PIXEL_MM, _FIBROID_PIXEL_MM), parts)


_NECK_SHAPE = (300, 380)
_NECK_VIEW = Box((70, 50, 240, 350))
_NECK_SHIFTS = (-6, 6)
_TRACHEA_CENTRE = np.array([175, 270])
_TRACHEA_RADII = (52, 60)
_WALL_LEVEL = 1.09
"""The trachea's wall reaches this many of its radii."""
_WALL_END = 15
"""The wall shows down to this many rows above the trachea's centre. Lower down, the beam runs along it."""
_NODULE_CENTRE = np.array([150, 125])
_NODULE_RADII = (38, 48)
_GLAND_LOBES = 0.02
_SKIN_ROWS = 8
_MUSCLE_ROWS = 70
_FASCIA_PERIOD = 24
_FASCIA_HALF_WIDTH = 1.5
_FASCIA_WAVE_HEIGHT = 4
_FASCIA_COLS_A_RADIAN = 45
_MUSCLE_DB, _GLAND_DB, _FASCIA_DB, _SKIN_DB, _WALL_DB = -3.0, 2, 5, 9, 10
_AIR_LOSS_DB = 24.0
"""Air reflects nearly everything at its surface."""


def _fascia(rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
    """Thin, wavy sheets in the muscle."""
    depth = rows + _FASCIA_WAVE_HEIGHT * np.sin(cols / _FASCIA_COLS_A_RADIAN)
    from_sheet = np.abs(depth % _FASCIA_PERIOD - _FASCIA_PERIOD / 2)
    return np.asarray((from_sheet < _FASCIA_HALF_WIDTH) & (rows < _MUSCLE_ROWS))


def _trachea(rows: np.ndarray, cols: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The airway with the shadow below it, and its wall."""
    centre_row, centre_col = _TRACHEA_CENTRE + rng.uniform(*_NECK_SHIFTS, 2)
    above_centre = np.minimum(rows - centre_row, 0)
    level = np.hypot(above_centre, cols - centre_col) / rng.uniform(*_TRACHEA_RADII)
    wall = (level >= 1) & (level < _WALL_LEVEL) & (rows < centre_row - _WALL_END)
    return level < 1, wall


def neck(seed: int = 0) -> Phantom:
    """A transverse neck: muscle, a thyroid lobe with a nodule, and the trachea with its bright wall and shadow.

    The box is round the nodule. `parts` holds "gland", "trachea" and "view", the area that shows all three.
    """
    rng = np.random.default_rng(seed)
    grid = np.indices(_NECK_SHAPE)
    rows, cols = grid
    trachea, wall = _trachea(rows, cols, rng)
    nodule_centre = _NODULE_CENTRE + rng.uniform(*_NECK_SHIFTS, 2)
    mask = blob(grid, nodule_centre, rng.uniform(*_NODULE_RADII, 2), rng) < 1
    lobe = blob(grid, centre=(160, 130), radii=(100, 112), rng=rng, lobes=_GLAND_LOBES) < 1
    isthmus = blob(grid, centre=(125, 285), radii=(55, 120), rng=rng, lobes=_GLAND_LOBES) < 1
    gland = (lobe | isthmus) & ~trachea & ~mask

    echo_db = np.full(_NECK_SHAPE, _MUSCLE_DB)
    echo_db[_fascia(rows, cols)] = _FASCIA_DB
    echo_db[:_SKIN_ROWS] = _SKIN_DB
    echo_db[gland] = _GLAND_DB
    echo_db[wall] = _WALL_DB
    echo_db[mask] = _GLAND_DB + CONTRAST_DB
    air_surface = np.diff(trachea, axis=0, prepend=False)
    loss_db = _FADING_DB / _NECK_SHAPE[0] + air_surface * _AIR_LOSS_DB
    image = b_mode(echo_db, rng, psf=_PSF, loss_db=loss_db)

    view = np.zeros(_NECK_SHAPE, bool)
    view[_NECK_VIEW.slices] = True
    parts = {"gland": gland, "trachea": trachea, "view": view}
    return Phantom(image, mask, box_round(mask, "loose", rng), (_THYROID_PIXEL_MM, _THYROID_PIXEL_MM), parts)
