"""What the two stages minimise: the outline network's loss, then the corrector's on its frozen output."""

from collections.abc import Iterator

import numpy as np
import torch
from scipy import ndimage
from torch.nn import functional

from sonocut.methods.learned import inputs, network
from Training.layers import TorchLayers, quick_arithmetic, to_tensor
from Training.pool import Pool
from Training.samples import TARGET

_ENTROPY_WEIGHT = 0.5
_LEAST_AREA = 0.05 * TARGET**2
"""Added to a lesion's area, so that the cross-entropy of a small one stays within bounds."""
_PRESENCE_WEIGHT = 0.15
_PLAIN_SHARE = 0.06
_GENTLE_FROM = 0.62
"""From this share of the run on, samples are changed less."""
_GENTLE_STRENGTH = 0.5

_CLICK_COUNTS = {3: 0.55, 4: 0.3, 7: 0.15}
_CONFIRMING_SHARE = 0.08
_LARGEST_ERROR_SHARE = 0.65
_DEEPEST_SHARE = 0.85
_GRID = (1, 2, 3)


def _enlarged(logits: torch.Tensor) -> torch.Tensor:
    return functional.interpolate(logits, TARGET, mode="bilinear")


def mask_loss(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Soft IoU plus cross-entropy, for each sample. Both are relative to the lesion's area."""
    logits = _enlarged(logits)
    chance = logits.sigmoid()
    shared = (chance * targets).sum(_GRID)
    union = (chance + targets).sum(_GRID) - shared
    entropy = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none").sum(_GRID)
    return 1 - shared / (union + 1) + _ENTROPY_WEIGHT * entropy / (targets.sum(_GRID) + _LEAST_AREA)


def outline_losses(
    net: TorchLayers, pool: Pool, rng: np.random.Generator, shares_done: Iterator[float]
) -> Iterator[torch.Tensor]:
    """The loss of a fresh batch at each step. A prompt over plain tissue teaches presence only."""
    for share_done in shares_done:
        strength = 1.0 if share_done <= _GENTLE_FROM else _GENTLE_STRENGTH
        batch = pool.batch(rng, strength, _PLAIN_SHARE)
        with quick_arithmetic():
            answer = network.outline(net, batch.pictures, batch.hints)
        is_present = (batch.targets.sum(_GRID) > 0).float()
        presence_loss = functional.binary_cross_entropy_with_logits(answer.presence.flatten(), is_present)
        yield (mask_loss(answer.logits, batch.targets) * is_present).mean() + _PRESENCE_WEIGHT * presence_loss


def _click(found: np.ndarray, truth: np.ndarray, rng: np.random.Generator) -> tuple[int, ...]:
    """A pixel as a user might choose it: mostly deep in the largest error, sometimes in any error or in none."""
    chance = rng.random()
    errors, count = ndimage.label(found != truth)
    if count == 0 or chance < _CONFIRMING_SHARE:
        appeal = rng.random(truth.shape) * (truth == (rng.random() < 0.5))
    else:
        largest = errors == np.bincount(errors.ravel())[1:].argmax() + 1
        depth = ndimage.distance_transform_edt(largest if chance < _LARGEST_ERROR_SHARE else errors > 0)
        whim = rng.uniform(0.9, 1, truth.shape) if chance < _DEEPEST_SHARE else rng.random(truth.shape) ** 8
        appeal = depth * whim
    return tuple(int(index) for index in np.unravel_index(appeal.argmax(), truth.shape))


def _point_channels(clicks: list[tuple[int, ...]], truth: np.ndarray) -> np.ndarray:
    pixels = np.array(clicks)
    cells = (pixels + 0.5) * inputs.GRID / TARGET - 0.5
    is_inside = truth[tuple(pixels.T)]
    return inputs.point_channels(cells[is_inside], cells[~is_inside])


def corrector_losses(
    net: TorchLayers, pool: Pool, rng: np.random.Generator, _shares_done: Iterator[float]
) -> Iterator[torch.Tensor]:
    """Losses of batches that each gain one point a step, placed on the previous step's errors."""
    while True:
        batch = pool.batch(rng)
        with torch.no_grad(), quick_arithmetic():
            answer = network.outline(net, batch.pictures, batch.hints)
        truths = batch.targets[:, 0].numpy() > 0.5
        clicks: list[list[tuple[int, ...]]] = [[] for _ in truths]
        logits = answer.logits
        for _ in range(rng.choice(list(_CLICK_COUNTS), p=list(_CLICK_COUNTS.values()))):
            outlines = _enlarged(logits.detach())[:, 0].numpy() > 0
            points = []
            for found, truth, placed in zip(outlines, truths, clicks, strict=True):
                placed.append(_click(found, truth, rng))
                points.append(_point_channels(placed, truth))
            with quick_arithmetic():
                logits = network.correct(net, answer, to_tensor(np.stack(points)))
            yield mask_loss(logits, batch.targets).mean()
