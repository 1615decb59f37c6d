"""Phantoms whose size, contrast, borders and scanner settings are all drawn from a seed.

A pair named in the plural is the range that a value is drawn from.
"""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from sonocut.phantoms.shapes import Phantom, blob, box_round, positions
from sonocut.phantoms.speckle import BEAM_AXIS, b_mode
from sonocut.phantoms.tissue import Tissue, varied_tissue

_DYNAMIC_RANGES_DB = (45, 65)

_FRAME_SHAPE = (480, 640)
_PIXEL_MM = 0.4
_APEX_MM = 40.0
"""The beams fan out from this far above the frame."""
_HALF_ANGLE = 0.58
"""In radians."""
_BEAMS = 320
_PULSE_LENGTH = 1.1
_SECTOR_BEAM_WIDTHS = (1.2, 2.2)
_FIBROID_RADII_MM = (15, 38)
_FIBROID_STRETCHES = (0.8, 1.2)
_FIBROID_DEPTHS_MM = (95, 130)
_FIBROID_SHIFTS_MM = (-20, 20)
_FIBROID_LOBES = (0.01, 0.1)
_SKIN_DEPTHS_MM = (18, 32)
_WATER_GAP_MM = 3
_WATER_DB = -32


def _sheet_db(below_skin: np.ndarray, depth_mm: float, thickness_mm: float, echo_db: float) -> np.ndarray:
    """The echo of a bright sheet that lies at some depth below the skin."""
    return np.asarray(echo_db * np.exp(-(((below_skin - depth_mm) / thickness_mm) ** 2)))


def _behind_abdominal_wall(echo_db: np.ndarray, below_skin: np.ndarray) -> np.ndarray:
    """The tissue's echo with skin and fascia added, and with water above the skin."""
    skin_db = _sheet_db(below_skin, depth_mm=0, thickness_mm=2, echo_db=12)
    fascia_db = _sheet_db(below_skin, depth_mm=14, thickness_mm=1.5, echo_db=6)
    with_wall = (echo_db + (skin_db + fascia_db)).astype(echo_db.dtype)
    with_wall[below_skin < -_WATER_GAP_MM] = _WATER_DB
    return np.asarray(with_wall)


def _beam_positions() -> np.ndarray:
    """How far each sample of each beam lies below and beside the apex, in mm, with shape (2, samples, beams)."""
    distances = np.arange(_APEX_MM, _APEX_MM + _FRAME_SHAPE[0] * _PIXEL_MM, _PIXEL_MM)
    angles = np.linspace(-_HALF_ANGLE, _HALF_ANGLE, _BEAMS)
    distance, angle = np.meshgrid(distances, angles, indexing="ij")
    return np.array([distance * np.cos(angle), distance * np.sin(angle)])


def _pixel_positions() -> np.ndarray:
    """The same for each pixel of the frame, with shape (2, rows, cols)."""
    down, across = np.indices(_FRAME_SHAPE) * _PIXEL_MM
    half_width = _FRAME_SHAPE[1] * _PIXEL_MM / 2
    return np.array([down + _APEX_MM, across - half_width])


def _scan_converted(beams: np.ndarray) -> np.ndarray:
    """The frame that shows an image of shape (samples, beams)."""
    down, across = _pixel_positions()
    sample = (np.hypot(down, across) - _APEX_MM) / _PIXEL_MM
    beam = (np.arctan2(across, down) / _HALF_ANGLE + 1) * (_BEAMS - 1) / 2
    return np.asarray(ndimage.map_coordinates(beams, [sample, beam], order=1))


def hifu_frame(seed: int = 0, box: str = "loose") -> Phantom:
    """A 3.5 MHz sector frame of a fibroid, seen through a water tank and the abdominal wall."""
    rng = np.random.default_rng(seed)
    radii = rng.uniform(*_FIBROID_RADII_MM) * rng.uniform(*_FIBROID_STRETCHES, 2)
    centre = (_APEX_MM + rng.uniform(*_FIBROID_DEPTHS_MM), rng.uniform(*_FIBROID_SHIFTS_MM))

    # One blob is laid over both grids, side by side: the beams make the image, and the pixels make the mask.
    on_beams = _beam_positions()
    on_both = np.concatenate([on_beams, _pixel_positions()], axis=-1)
    level = blob(on_both, centre, radii, rng, lobes=rng.uniform(*_FIBROID_LOBES))
    mask = level[:, _BEAMS:] < 1
    tissue = varied_tissue(level[:, :_BEAMS], 2 * radii[0] / _PIXEL_MM, rng)

    below_skin = on_beams[0] - _APEX_MM - rng.uniform(*_SKIN_DEPTHS_MM)
    echo_db = _behind_abdominal_wall(tissue.echo_db, below_skin)
    psf = (_PULSE_LENGTH, rng.uniform(*_SECTOR_BEAM_WIDTHS))
    beams = b_mode(echo_db, rng, psf=psf, loss_db=tissue.loss_db, range_db=rng.uniform(*_DYNAMIC_RANGES_DB))
    return Phantom(_scan_converted(beams), mask, box_round(mask, box, rng), (_PIXEL_MM, _PIXEL_MM))


DEFAULT_STEP_MM = 0.5
_LESION_RADII = (0.13, 0.23)
"""As a share of the scan's shortest side."""
_LESION_STRETCHES = (0.75, 1.25)
_LESION_PLACES = (0.45, 0.55)
_LESION_LOBES = (0.01, 0.14)
_BEAM_WIDTHS = (1.0, 2.2)
_PULSE_LENGTHS = (0.7, 1.2)
_LEAST_PSF = 0.6
_MOST_LOOKS = 2


def linear_scan(tissue: Tissue, steps: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Image tissue with a linear probe of random settings. `steps` is the spacing."""
    psf = rng.uniform(*_BEAM_WIDTHS, len(steps)) * steps.min() / steps
    psf[BEAM_AXIS] = rng.uniform(*_PULSE_LENGTHS)
    range_db = rng.uniform(*_DYNAMIC_RANGES_DB)
    looks = int(rng.integers(1, _MOST_LOOKS + 1))
    psf = np.maximum(psf, _LEAST_PSF)
    return b_mode(tissue.echo_db, rng, psf=psf, loss_db=tissue.loss_db, range_db=range_db, looks=looks)


def varied_lesion(
    seed: int = 0,
    shape: Sequence[int] = (256, 256),
    spacing: Sequence[float] | None = None,
    box: str = "loose",
) -> Phantom:
    """One lesion in a linear scan, or in a volume when `shape` has three numbers."""
    rng = np.random.default_rng(seed)
    ndim = len(shape)
    steps = np.array(spacing or [DEFAULT_STEP_MM] * ndim)
    extent = steps * shape
    radii = extent.min() * rng.uniform(*_LESION_RADII) * rng.uniform(*_LESION_STRETCHES, ndim)
    centre = extent * rng.uniform(*_LESION_PLACES, ndim)
    level = blob(positions(shape, steps), centre, radii, rng, lobes=rng.uniform(*_LESION_LOBES))
    mask = level < 1
    tissue = varied_tissue(level, 2 * radii[BEAM_AXIS] / steps[BEAM_AXIS], rng)
    image = linear_scan(tissue, steps, rng)
    return Phantom(image, mask, box_round(mask, box, rng), tuple(steps.tolist()))
