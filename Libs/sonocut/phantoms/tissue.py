"""A lesion in layered tissue, whose contrast, border and shadow are drawn at random.

A pair named in the plural is the range that a value is drawn from. Lengths are shares of the lesion's height.
"""

from dataclasses import dataclass

import numpy as np

from sonocut.phantoms.speckle import BEAM_AXIS, mottle

_BORDER_WIDTHS = (0.01, 0.09)
"""From sharp to weak, in radii."""
_BRIGHT_CHANCE = 0.25
_BRIGHT_CONTRASTS_DB = (4, 9)
_DARK_CONTRASTS_DB = (4, 14)
_LAYER_WIDTHS = (0.5, 1.5)
_LAYER_THICKNESSES = (0.06, 0.3)
_LAYER_CONTRASTS_DB = (0, 3)
_PATCH_WIDTHS = (0.08, 0.25)
_PATCH_CONTRASTS_DB = (0, 2.5)
_RIM_WIDTH = 0.05
_RIM_CHANCE = 0.3
_RIM_CONTRASTS_DB = (-5, 5)
_LOSSES_DB = (-3, 6)
"""Through the lesion, and through the whole depth. A negative loss brightens what lies below."""
_REFRACTION_CHANCE = 0.5
_REFRACTION_LOSSES_DB = (5, 25)


@dataclass(frozen=True)
class Tissue:
    """What `b_mode` images: each cell's backscatter and attenuation."""

    echo_db: np.ndarray
    loss_db: np.ndarray


def _contrast_db(rng: np.random.Generator) -> float:
    if rng.random() < _BRIGHT_CHANCE:
        return rng.uniform(*_BRIGHT_CONTRASTS_DB)
    return -rng.uniform(*_DARK_CONTRASTS_DB)


def _layers_db(shape: tuple[int, ...], height: float, rng: np.random.Generator) -> np.ndarray:
    """The tissue round the lesion, in flat patches that lie across the beam."""
    patch_size = [height * rng.uniform(*_LAYER_WIDTHS)] * len(shape)
    patch_size[BEAM_AXIS] = height * rng.uniform(*_LAYER_THICKNESSES)
    return mottle(shape, patch_size, rng) * rng.uniform(*_LAYER_CONTRASTS_DB)


def _patches_db(shape: tuple[int, ...], height: float, rng: np.random.Generator) -> np.ndarray:
    """The lesion's own unevenness."""
    patch_size = height * rng.uniform(*_PATCH_WIDTHS)
    return mottle(shape, patch_size, rng) * rng.uniform(*_PATCH_CONTRASTS_DB)


def varied_tissue(level: np.ndarray, height: float, rng: np.random.Generator) -> Tissue:
    """Tissue with a lesion where `level` is below 1. The lesion is about `height` cells deep."""
    lesion_share = 0.5 - 0.5 * np.tanh((level - 1) / rng.uniform(*_BORDER_WIDTHS))
    contrast_db = _contrast_db(rng)
    around_db = _layers_db(level.shape, height, rng)
    within_db = contrast_db + _patches_db(level.shape, height, rng)
    echo_db = lesion_share * within_db + (1 - lesion_share) * around_db

    rim = np.exp(-(((level - 1) / _RIM_WIDTH) ** 2))
    if rng.random() < _RIM_CHANCE:
        echo_db += rim * rng.uniform(*_RIM_CONTRASTS_DB)

    lesion_loss_db = lesion_share * rng.uniform(*_LOSSES_DB) / height
    depth_loss_db = rng.uniform(*_LOSSES_DB) / level.shape[BEAM_AXIS]
    loss_db = lesion_loss_db + depth_loss_db
    if rng.random() < _REFRACTION_CHANCE:  # it adds up at the flanks, where the beam runs along the rim
        thin_rim = rim**4
        loss_db += thin_rim * rng.uniform(*_REFRACTION_LOSSES_DB) / height
    return Tissue(echo_db, loss_db)
