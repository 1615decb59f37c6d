"""What the volume network's training minimises."""

from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch.nn import functional

from sonocut.methods.volume import network
from Training.layers import quick_arithmetic
from Training.volume.layers import TorchLayers, to_tensor
from Training.volume.scenes import Patch, Scene, any_scene

_BATCH = 6
_FRESH = 3
_KEPT = 600
"""A scene is dear to make, so each step makes a few and draws the rest of its batch from the latest, in new poses."""
_ENTROPY_WEIGHT = 0.5
_LEAST_VOLUME = 0.03 * network.BOX_SIDE**3
"""Added to a lesion's volume, so that the cross-entropy of a small one stays within bounds."""
_CUBE = (1, 2, 3, 4)


def _losses(net: TorchLayers, scenes: Sequence[Scene]) -> torch.Tensor:
    """Soft IoU plus cross-entropy, both relative to the lesion's volume, for each scene."""
    channels, shares = [], []
    for scene in scenes:
        cube = scene.cube
        channels.append(cube.channels(scene.grey))
        shares.append(network.to_octets(cube.sample(scene.share)))
    targets = to_tensor(np.stack(shares))
    with quick_arithmetic():
        logits = network.logits(net, to_tensor(np.stack(channels))).float()
    chance = logits.sigmoid()
    volume = targets.sum(_CUBE)
    shared = (chance * targets).sum(_CUBE)
    iou = shared / (chance.sum(_CUBE) + volume - shared + 1)
    entropy = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none").sum(_CUBE)
    return 1 - iou + _ENTROPY_WEIGHT * entropy / (volume + _LEAST_VOLUME)


def _batches(patches: Sequence[Patch], rng: np.random.Generator) -> Iterator[list[Scene]]:
    latest: deque[Scene] = deque(maxlen=_KEPT)
    while True:
        fresh = [any_scene(patches, rng) for _ in range(_FRESH)]
        latest.extend(fresh)
        again = [latest[index] for index in rng.integers(len(latest), size=_BATCH - _FRESH).tolist()]
        yield [scene.posed(rng) for scene in fresh + again]


def finding_losses(
    net: TorchLayers, patches: Sequence[Patch], rng: np.random.Generator, _shares_done: Iterator[float]
) -> Iterator[torch.Tensor]:
    """The first stage's loss at each step. The hardest scenes weigh most."""
    for scenes in _batches(patches, rng):
        yield _losses(net, scenes).mean()


def polishing_losses(
    net: TorchLayers, patches: Sequence[Patch], rng: np.random.Generator, _shares_done: Iterator[float]
) -> Iterator[torch.Tensor]:
    """The second stage's. In the logarithm, a clear lesion's small error counts as much as a faint one's."""
    (other_rng,) = rng.spawn(1)  # or it would see the first stage's scenes again
    for scenes in _batches(patches, other_rng):
        yield _losses(net, scenes).log().mean()
