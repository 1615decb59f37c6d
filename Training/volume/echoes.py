"""How a lesion and the tissue round it look once a volume is averaged into cells, drawn from wide ranges.

Echoes are in decibels, lengths in the network's points, and the beam runs down axis 1. A pair named in the plural is
the range that a value is drawn from.
"""

import functools

import numpy as np
from scipy import ndimage

from sonocut.crop.block import along_each_axis, blurring

_KINDS = {(-16, -3): 0.5, (-6, -2.5): 0.14, (-35, -16): 0.05, (2.5, 10): 0.27, (-2, 2): 0.04}
"""Ranges of a lesion's contrast, and how often each is drawn. The last shows by its rim alone."""
_FAINTEST_WITHOUT_RIM = 2.5
_UNEVEN_CHANCE = 0.3
_UNEVEN_WIDTH = 24
_UNEVENNESS = 0.25
"""The contrast may vary by this share from one end or mass to another."""
_BORDER_WIDTHS = (0.005, 0.11)
_RIM_CHANCE = 0.35
_RIM_WIDTHS = (0.03, 0.1)
_RIM_ECHOES = (2, 8)
_CORE_CHANCE = 0.1
_CORE_LEVELS = (0.2, 0.6)
_CORE_BEND_WIDTH = 8
_CORE_BEND = 0.2
_CORE_ECHOES = (-14, 10)
_PATCH_WIDTHS = (1.5, 8)
_PATCH_ECHOES = (0, 3)
_LAYER_WIDTHS = (8, 50)
_LAYER_THICKNESSES = (1.2, 10)
_LAYER_ECHOES = (0, 3.6)
_CLUTTER_WIDTHS = (2, 14)
_CLUTTER_ECHOES = (0, 2)
_SHEET_CHANCE = 0.2
_SHEET_SPACINGS = (25, 12, 40)
_SHEET_THINNESSES = (4, 12)
_SHEET_ECHOES = (-8, 12)
_SHADOW_CHANCE = 0.8
_SHADOW_LOSSES = (-4, 7)
_DEEP_SHADOW_CHANCE = 0.08
_DEEP_SHADOW_LOSSES = (-8, 18)
_FLANK_CHANCE = 0.45
_FLANK_WIDTH = 0.035
_FLANK_LOSSES = (3, 28)
_DEPTH_LOSSES = (-4, 7)
_PULSE_WIDTHS = (0.2, 1.1)
_PULSE_SHORTNESS = np.array([1, 0.6, 1])
_POWER_SHARES = (0.5, 1.0)
"""The pulse blurs this power of the echo's intensity, so bright tissue spreads into dark."""
_SPECKLE_ECHOES = (0.3, 5.3)
_SPECKLE_SKEWS = (0, 0.2)
_FLOORS = (-38, -14)
_GAMMAS = (0.7, 1.6)
_LINEAR_CHANCE = 0.08
"""That the display shows amplitude, and not its logarithm."""
_LEAST_BLUR = 0.1
_NEPERS_A_DECIBEL = np.log(10) / 10


@functools.lru_cache(maxsize=4096)
def _spline(length: int, knots: int) -> np.ndarray:
    return np.asarray(ndimage.zoom(np.eye(knots, dtype=np.float32), (length / knots, 1), mode="nearest"))


class Painter:
    """Draws random fields on one grid. `step` is the size of its cells on each axis, in the network's points."""

    def __init__(self, shape: tuple[int, ...], step: np.ndarray, rng: np.random.Generator) -> None:
        self._shape = shape
        self._step = step
        self._rng = rng

    def _draw(self, limits: tuple[float, float]) -> float:
        return float(self._rng.uniform(*limits))

    def _happens(self, chance: float) -> bool:
        return bool(self._rng.random() < chance)

    def patches(self, widths: float | tuple[float, ...]) -> np.ndarray:
        """A smooth field with a spread of about 1, whose patches have these widths."""
        knots = np.minimum(np.ceil(self._step * np.array(self._shape) / np.array(widths)).astype(int) + 1, self._shape)
        splines = [_spline(length, count) for length, count in zip(self._shape, knots.tolist(), strict=True)]
        return along_each_axis(self._rng.standard_normal(knots, np.float32), splines)

    def blurred(self, values: np.ndarray, widths: np.ndarray) -> np.ndarray:
        """Values after a Gaussian blur with one sigma for each axis."""
        sigmas = np.maximum(widths / self._step, _LEAST_BLUR).round(1).tolist()  # rounded, so that few are ever made
        return along_each_axis(values, [blurring(*line) for line in zip(self._shape, sigmas, strict=True)])

    def tissue(self) -> np.ndarray:
        """Layers, clutter and now and then thin sheets."""
        width = self._draw(_LAYER_WIDTHS)
        echo = self.patches((width, self._draw(_LAYER_THICKNESSES), width)) * self._draw(_LAYER_ECHOES)
        echo += self.patches(self._draw(_CLUTTER_WIDTHS)) * self._draw(_CLUTTER_ECHOES) * self._rng.random()
        if self._happens(_SHEET_CHANCE):
            from_sheet = self.patches(_SHEET_SPACINGS) * self._draw(_SHEET_THINNESSES)
            echo += np.exp(-np.square(from_sheet)) * self._draw(_SHEET_ECHOES)
        return echo

    def with_lesion(self, tissue: np.ndarray, level: np.ndarray) -> np.ndarray:
        """Tissue with a lesion where the level is below 1, and with its shadows."""
        rng = self._rng
        share = 0.5 - 0.5 * np.tanh((level - 1) / self._draw(_BORDER_WIDTHS))
        contrast = self._draw(list(_KINDS)[rng.choice(len(_KINDS), p=list(_KINDS.values()))])
        within = contrast + self.patches(self._draw(_PATCH_WIDTHS)) * self._draw(_PATCH_ECHOES)
        if self._happens(_UNEVEN_CHANCE):
            within += contrast * _UNEVENNESS * self.patches(_UNEVEN_WIDTH)
        if self._happens(_CORE_CHANCE):
            is_core = level + self.patches(_CORE_BEND_WIDTH) * _CORE_BEND < self._draw(_CORE_LEVELS)
            within += is_core * np.float32(self._draw(_CORE_ECHOES))
        echo = tissue + share * (within - tissue)
        if self._happens(_RIM_CHANCE) or abs(contrast) < _FAINTEST_WITHOUT_RIM:
            rim = np.exp(-np.square((level - 1) / self._draw(_RIM_WIDTHS)))
            echo += rim * self._draw(_RIM_ECHOES) * float(rng.choice([-1, 1]))
        return np.asarray(echo - self._shadows(level, share))

    def _shadows(self, level: np.ndarray, share: np.ndarray) -> np.ndarray:
        """What the beam loses on its way: with depth, in the lesion, and where it runs along the lesion's flanks."""
        height = max(float(share.sum(axis=1).max()), 1)
        loss = np.full(self._shape, self._draw(_DEPTH_LOSSES) / self._shape[1], np.float32)
        if self._happens(_SHADOW_CHANCE):
            losses = _DEEP_SHADOW_LOSSES if self._happens(_DEEP_SHADOW_CHANCE) else _SHADOW_LOSSES
            loss += share * (self._draw(losses) / height)
        if self._happens(_FLANK_CHANCE):
            loss += np.exp(-np.square((level - 1) / _FLANK_WIDTH)) * (self._draw(_FLANK_LOSSES) / height)
        return self.blurred(np.cumsum(loss, axis=1), 2 * self._rng.uniform(*_PULSE_WIDTHS, 3))

    def speckle(self, pulse: np.ndarray) -> np.ndarray:
        """Noise with a spread of about 1 and a dark tail, whose grains are as wide as a pulse."""
        grains = self.blurred(self._rng.standard_normal(self._shape, np.float32), pulse)
        grains /= grains.std()
        return np.asarray(grains - self._draw(_SPECKLE_SKEWS) * np.square(grains))

    def pulse(self) -> np.ndarray:
        """A pulse's widths."""
        return np.asarray(self._rng.uniform(*_PULSE_WIDTHS, 3) * _PULSE_SHORTNESS)

    def displayed(self, echo: np.ndarray) -> np.ndarray:
        """Echoes as a scanner shows them: blurred, speckled, cut off at black and on a curve of grey."""
        pulse = self.pulse()
        gain = float(_NEPERS_A_DECIBEL * self._draw(_POWER_SHARES))
        blurred = np.log(self.blurred(np.exp(gain * echo), pulse)) / gain
        speckled = blurred + self.speckle(pulse) * self._draw(_SPECKLE_ECHOES)
        if self._happens(_LINEAR_CHANCE):
            return np.asarray(10 ** (speckled / 20))
        above_black = np.maximum(speckled - (float(echo.mean()) + self._draw(_FLOORS)), 0)
        return np.asarray(above_black ** self._draw(_GAMMAS))
