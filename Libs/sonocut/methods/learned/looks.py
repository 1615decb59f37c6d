"""Runs the network on one window, and says how far its answer can be trusted."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from sonocut.crop.window import Window
from sonocut.methods.learned import inputs, network
from sonocut.methods.learned.guide import Guide
from sonocut.methods.learned.layers import NumpyLayers
from sonocut.metrics import overlap

_LEAST_PRESENCE = 0.7
_LEAST_CERTAINTY = 0.865
_ONE_LOOK_CERTAINTY = 0.88
"""A second look doubles the time, and gains next to nothing on a first one that is this certain."""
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
    presence_logit: float

    @property
    def presence(self) -> float:
        """The chance that there is a lesion."""
        return float(expit(self.presence_logit))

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


def certainty(logits: np.ndarray) -> float:
    """The IoU that the outline would have if the looks' probabilities were right."""
    chance = expit(logits).mean(axis=0)
    found = chance > 0.5
    expected_shared = chance[found].sum()
    expected_union = found.sum() + chance[~found].sum()
    return float(expected_shared / max(expected_union, 1))


@dataclass(frozen=True, eq=False)
class _Channels:
    """What the network reads of one window, each as a batch of one."""

    picture: np.ndarray
    hints: np.ndarray | None
    points: np.ndarray | None

    def mirrored(self) -> "_Channels":
        return _Channels(
            self.picture[:, :, ::-1],
            None if self.hints is None else self.hints[:, :, ::-1],
            None if self.points is None else self.points[:, :, ::-1],
        )


def _look(layers: NumpyLayers, window: Window, channels: _Channels) -> Looks:
    answer = network.outline(layers, channels.picture, channels.hints)
    corrected = None
    if channels.points is not None:
        corrected = network.correct(layers, answer, channels.points)[..., 0]
    return Looks(window, answer.logits[..., 0], corrected, float(answer.presence.item()))


def _joined(direct: Looks, mirrored: Looks) -> Looks:
    first = np.concatenate([direct.first, mirrored.first[:, :, ::-1]])
    corrected = None
    if direct.corrected is not None and mirrored.corrected is not None:
        corrected = np.concatenate([direct.corrected, mirrored.corrected[:, :, ::-1]])
    return Looks(direct.window, first, corrected, (direct.presence_logit + mirrored.presence_logit) / 2)


def look_at(
    layers: NumpyLayers, image: np.ndarray, guide: Guide, inside: np.ndarray, outside: np.ndarray, is_hurried: bool
) -> Looks:
    """One look at the guide's window. If that is uncertain and there is time, a second one at its mirror image.

    Weights of format 1 always take both.
    """
    window, grey, in_frame = inputs.look(image, guide.box)
    picture = inputs.picture_channels(grey, in_frame)[None]
    hints = inputs.hint_channels(guide, window)[None] if layers.knows_prompts else None
    points = None
    if len(inside) + len(outside):
        points = inputs.point_channels(window.to_grid(inside, inputs.GRID), window.to_grid(outside, inputs.GRID))[None]
    channels = _Channels(picture, hints, points)

    direct = _look(layers, window, channels)
    if layers.knows_prompts and (is_hurried or certainty(direct.first) >= _ONE_LOOK_CERTAINTY):
        return direct
    return _joined(direct, _look(layers, window, channels.mirrored()))
