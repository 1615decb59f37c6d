"""Makes a window of grey look as if another scanner had taken it. Nothing here knows where the lesion is."""

import numpy as np
from PIL import Image
from scipy import ndimage

from sonocut.methods.learned.inputs import SIZE

_PLACES = np.linspace(0, 1, SIZE, dtype=np.float32)


def _enlarged(values: np.ndarray) -> np.ndarray:
    picture = Image.fromarray(values.astype(np.float32))
    return np.asarray(picture.resize((SIZE, SIZE), Image.Resampling.BILINEAR))


def _uneven_gain(grey: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    gains = np.exp(rng.normal(0, 0.17, rng.integers(2, 8, 2)))
    return grey * _enlarged(gains)


def _other_sharpness(grey: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    smooth = ndimage.gaussian_filter(grey, rng.uniform(0.6, 1.8, 2), truncate=2.5)
    return np.asarray(smooth + (grey - smooth) * rng.uniform(0, 2))


def _more_speckle(grey: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    noise = _enlarged(rng.standard_normal(rng.integers(30, 130, 2), np.float32))
    return grey + noise * (grey + 0.1) * rng.uniform(0.02, 0.2)


def _shadow(grey: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A dark or bright band from some depth downwards."""
    band = np.exp(-(((_PLACES - rng.random()) / rng.uniform(0.04, 0.2)) ** 2))
    below = np.clip((_PLACES - rng.uniform(-0.2, 0.8)) / rng.uniform(0.05, 0.3), 0, 1)
    return grey * (1 + rng.uniform(-0.8, 0.3) * np.outer(below, band))


def _patch(grey: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A cyst, a vessel or a bright spot, which may lie in the lesion or beside it."""
    rows = (_PLACES[:, None] - rng.uniform(0.1, 0.9)) / rng.uniform(0.04, 0.18)
    cols = (_PLACES[None, :] - rng.uniform(0.1, 0.9)) / rng.uniform(0.04, 0.18)
    level = (rows + rng.normal(0, 0.4) * cols) ** 2 + cols**2
    within = np.clip((1 - level) * rng.uniform(1, 4), 0, 1)
    return np.asarray(grey * (1 + rng.uniform(-0.9, 0.5) * within))


def _echo_of_itself(grey: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A faint, displaced copy, as clutter."""
    ghost = np.roll(grey[:, ::-1], rng.integers(SIZE // 4, 3 * SIZE // 4, 2), axis=(0, 1))
    return grey + (ghost - grey) * rng.uniform(0.05, 0.3)


_CHANGES = (
    (_echo_of_itself, 0.2),
    (_patch, 0.25),
    (_shadow, 0.25),
    (_uneven_gain, 0.5),
    (_other_sharpness, 0.35),
    (_more_speckle, 0.3),
)
"""Each change, and its chance at full strength."""


def restyle(levels: np.ndarray, rng: np.random.Generator, strength: float) -> np.ndarray:
    """Grey levels from 0 to 255 as another scanner might show them, from 0 to 1."""
    grey = levels / 255
    for change, chance in _CHANGES:
        if rng.random() < chance * strength:
            grey = change(grey, rng)
    gain = rng.uniform(0.8, 1.3)
    offset = rng.uniform(-0.05, 0.05)
    gamma = float(np.exp(rng.normal(0, 0.28)))
    return np.asarray(np.clip(grey * gain + offset, 0, 1) ** gamma)
