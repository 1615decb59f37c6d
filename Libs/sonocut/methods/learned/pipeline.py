"""The learned method: one look at the box and one at its mirror image, then any corrections."""

import numpy as np
from scipy.special import expit

from sonocut.crop.window import resize
from sonocut.methods.doubt import area_mismatch
from sonocut.methods.learned import inputs, network
from sonocut.methods.learned.layers import load
from sonocut.result import Finding, Task

_LEAST_PRESENCE = 0.7
_LEAST_CERTAINTY = 0.84
_BOX_PULL = resize(-0.1 - inputs.FROM_CENTRE, (inputs.GRID, inputs.GRID))
"""Logits in favour of an ellipse at 0.9 of the box. The network's worst outlines take a snug box for a wide one."""
_AREA_SPREAD = 0.12
"""How far, as a log ratio, a known area is taken to be from the truth."""
_SHIFT_SPREAD = 1.6
"""How far the network's threshold is taken to be from the best one, in logits."""


def _both_ways(x: np.ndarray) -> np.ndarray:
    return np.stack([x, x[:, ::-1]])


def certainty(logits: np.ndarray) -> float:
    """The IoU that the outline would have if both looks' probabilities were right."""
    chance = expit(logits).mean(0)
    found = chance > 0.5
    return float(chance[found].sum() / (found.sum() + chance[~found].sum() + 1e-9))


def _towards_area(field: np.ndarray, area: float) -> np.ndarray:
    """Move the threshold to the likeliest level given a known area. Only uncertain borders move far."""
    shifts = np.linspace(-4, 4, 81)
    areas = expit(4 * (field.ravel() + shifts[:, None])).sum(1)
    misfit = np.log1p((np.log(areas / area + 1e-9) / _AREA_SPREAD) ** 2 / 4) * 5  # heavy-tailed: a size can be mistyped
    return np.asarray(field + np.float32(shifts[(misfit + (shifts / _SHIFT_SPREAD) ** 2).argmin()]))


def find(task: Task) -> Finding:
    """Run the network on one frame."""
    layers = load(task.settings["weights"])
    window, grey, in_frame = inputs.look(task.image, task.box)
    logits, features, presence_logits = network.outline(layers, _both_ways(inputs.channels(grey, in_frame)))
    corrected = len(task.inside) + len(task.outside) > 0
    if corrected:
        points = inputs.point_channels(*(window.to_grid(p, inputs.GRID) for p in (task.inside, task.outside)))
        logits = network.correct(layers, logits, features, _both_ways(points))
    looks = np.stack([logits[0, :, :, 0], logits[1, :, ::-1, 0]])
    field = looks.mean(0) + (0 if corrected else _BOX_PULL)
    if task.areas and not corrected:
        field = _towards_area(field, task.areas[0] * field.size / (window.height * window.width))
    where, restored = window.restore(field, task.image.shape)

    presence = float(expit(presence_logits.mean()))
    if presence < _LEAST_PRESENCE and not len(task.inside):
        doubt = "The box may hold no lesion: it looks like plain tissue."
    elif certainty(looks) < _LEAST_CERTAINTY:
        doubt = "Much of the border is unclear, so the outline is uncertain."
    else:
        doubt = area_mismatch(float((restored > 0).sum()), task.areas)
    return Finding(where, restored, doubt, presence=presence)
