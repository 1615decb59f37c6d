"""Runs the network on one window, and says how far its answer can be trusted."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from sonocut.crop.window import Window
from sonocut.methods.learned import inputs, network
from sonocut.methods.learned.guide import Guide
from sonocut.methods.learned.layers import NumpyLayers

_LEAST_PRESENCE = 0.7
_LEAST_CERTAINTY = 0.85
_SETTLED_BELOW_IOU = 0.75
"""Points can settle a doubt only by changing the outline so much that it overlaps the first by less than this."""

NO_LESION = "The box may hold no lesion: it looks like plain tissue."
UNCLEAR = "Much of the border is unclear, so the outline is uncertain."


@dataclass(frozen=True, eq=False)
class Looks:
    """The network's logits on the output grid: one plane for each look, all the right way round."""

    window: Window
    first: np.ndarray
    corrected: np.ndarray | None
    """After the correction points, if there are any."""
    presence: float
    """The chance that there is a lesion."""

    @property
    def field(self) -> np.ndarray:
        """The looks' mean, with any corrections."""
        planes = self.first if self.corrected is None else self.corrected
        return np.asarray(planes.mean(axis=0))

    @property
    def doubt(self) -> str:
        """A reason to review the outline, or "". Points that leave it much as it was do not clear one."""
        if self.corrected is not None and overlap(self.first.mean(axis=0) > 0, self.field > 0) < _SETTLED_BELOW_IOU:
            return UNCLEAR if certainty(self.corrected) < _LEAST_CERTAINTY else ""
        if self.presence < _LEAST_PRESENCE:
            return NO_LESION
        return UNCLEAR if certainty(self.first) < _LEAST_CERTAINTY else ""


def overlap(first: np.ndarray, second: np.ndarray) -> float:
    """The IoU of two masks; 0 if both are empty."""
    return int(np.count_nonzero(first & second)) / max(int(np.count_nonzero(first | second)), 1)


def certainty(logits: np.ndarray) -> float:
    """The IoU that the outline would have if the looks' probabilities were right."""
    chance = expit(logits).mean(axis=0)
    found = chance > 0.5
    expected_shared = chance[found].sum()
    expected_union = found.sum() + chance[~found].sum()
    return float(expected_shared / max(expected_union, 1))


def _batch(channels: np.ndarray, mirrored: bool) -> np.ndarray:
    return np.stack([channels, channels[:, ::-1]]) if mirrored else channels[None]


def _planes(logits: np.ndarray) -> np.ndarray:
    """Undo `_batch`."""
    planes = logits[..., 0].copy()
    planes[1:] = planes[1:, :, ::-1]
    return planes


def look_at(
    layers: NumpyLayers,
    image: np.ndarray,
    guide: Guide,
    inside: np.ndarray,
    outside: np.ndarray,
    mirrored: bool = True,
) -> Looks:
    """One look at the guide's window and, if `mirrored`, one at its mirror image."""
    window, grey, in_frame = inputs.look(image, guide.box)
    picture = _batch(inputs.picture_channels(grey, in_frame), mirrored)
    hints = _batch(inputs.hint_channels(guide, window), mirrored) if layers.knows_prompts else None
    answer = network.outline(layers, picture, hints)
    corrected = None
    if len(inside) + len(outside):
        points = inputs.point_channels(window.to_grid(inside, inputs.GRID), window.to_grid(outside, inputs.GRID))
        corrected = _planes(network.correct(layers, answer, _batch(points, mirrored)))
    return Looks(window, _planes(answer.logits), corrected, float(expit(answer.presence.mean())))
