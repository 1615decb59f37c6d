"""The two training stages: the outline network, then the corrector on its frozen output."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from scipy import ndimage
from torch.nn import functional

from sonocut.methods.learned import inputs, network
from Training.layers import TorchLayers, to_tensor
from Training.muon import Muon
from Training.samples import GENTLE, STRONG, TARGET, Augmentation, Lesion, draw

BATCH = 16
_PLAIN_SHARE = 0.08
_DECAY = 0.05
_GENTLE_FROM = 0.58
_log = logging.getLogger(__name__)


@dataclass
class Pool:
    """Lesions, and how often each is drawn."""

    lesions: list[Lesion]
    shares: np.ndarray

    def batch(
        self, rng: np.random.Generator, how: Augmentation = GENTLE, plain_share: float = 0.0
    ) -> tuple[torch.Tensor, torch.Tensor]:
        chosen = rng.choice(len(self.lesions), BATCH, p=self.shares / self.shares.sum())
        seen, targets = zip(*(draw(self.lesions[i], rng, how, rng.random() < plain_share) for i in chosen), strict=True)
        return to_tensor(np.stack(seen)), torch.from_numpy(np.stack(targets))[:, None]


def _enlarge(logits: torch.Tensor) -> torch.Tensor:
    return functional.interpolate(logits, TARGET, mode="bilinear")


def mask_loss(logits: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    """Soft IoU plus cross-entropy, for each sample. Both are relative to the lesion's area."""
    logits, grid = _enlarge(logits), (1, 2, 3)
    chance = logits.sigmoid()
    shared = (chance * target).sum(grid)
    iou = shared / ((chance + target).sum(grid) - shared + 1)
    entropy = functional.binary_cross_entropy_with_logits(logits, target, reduction="none").sum(grid)
    return 1 - iou + 0.5 * entropy / (target.sum(grid) + 0.05 * TARGET**2)


def outline_losses(
    net: TorchLayers, pool: Pool, rng: np.random.Generator, shares: Iterator[float]
) -> Iterator[torch.Tensor]:
    """Losses of fresh batches, for each share of the run that is done.

    A box over plain tissue teaches presence only.
    """
    for share in shares:
        seen, target = pool.batch(rng, STRONG if share <= _GENTLE_FROM else GENTLE, _PLAIN_SHARE)
        logits, _, presence = network.outline(net, seen)
        present = (target.sum((1, 2, 3)) > 0).float()
        doubt = functional.binary_cross_entropy_with_logits(presence.flatten(), present)
        yield (mask_loss(logits, target) * present).mean() + 0.15 * doubt


def _click(found: np.ndarray, truth: np.ndarray, rng: np.random.Generator) -> tuple[bool, np.ndarray]:
    """A point as a user might place it: mostly deep in the largest error, sometimes anywhere in one or just a
    confirmation.
    """
    chance = rng.random()
    regions, count = ndimage.label(found != truth)
    if count == 0 or chance < 0.08:
        depth = rng.random(truth.shape) * (truth == (rng.random() < 0.5))
    else:
        largest = regions == np.bincount(regions.ravel())[1:].argmax() + 1
        depth = ndimage.distance_transform_edt(largest if chance < 0.6 else regions > 0)
        depth *= rng.uniform(0.9, 1, depth.shape) if chance < 0.85 else rng.random(depth.shape) ** 8
    point = np.unravel_index(depth.argmax(), depth.shape)
    return bool(truth[point]), (np.array(point) + 0.5) * inputs.GRID / TARGET - 0.5


def corrector_losses(net: TorchLayers, pool: Pool, rng: np.random.Generator) -> Iterator[torch.Tensor]:
    """Losses of batches that each gain one point a step, placed on the previous step's errors."""
    while True:
        seen, target = pool.batch(rng)
        with torch.no_grad():
            first, features, _ = network.outline(net, seen)
        logits, truths = first, target[:, 0].numpy() > 0.5
        points: list[dict[bool, list[np.ndarray]]] = [{True: [], False: []} for _ in truths]
        for _ in range(rng.choice([3, 4, 7], p=[0.5, 0.35, 0.15])):
            for found, truth, placed in zip(_enlarge(logits.detach())[:, 0].numpy() > 0, truths, points, strict=True):
                inside, point = _click(found, truth, rng)
                placed[inside].append(point)
            hints = np.stack([inputs.point_channels(np.array(p[True]), np.array(p[False])) for p in points])
            logits = network.correct(net, first, features, to_tensor(hints))
            yield mask_loss(logits, target).mean()


def fit(
    layers: torch.nn.Module,
    losses: Callable[[np.random.Generator, Iterator[float]], Iterator[torch.Tensor]],
    steps: int,
    rate: float,
    checkpoint: Path,
) -> None:
    """Train `layers` and leave them at their moving average. An interrupted run resumes."""
    kernels, thin, scalars = (
        [p for p in layers.parameters() if kind == (0 if p.ndim == 1 else 2 if min(p.shape[:2]) > 4 else 1)]
        for kind in (2, 1, 0)
    )
    adam = torch.optim.AdamW(
        [{"params": thin}, {"params": scalars, "weight_decay": 0}], rate, (0.9, 0.99), 1e-8, _DECAY, fused=True
    )
    optimisers: list[torch.optim.Optimizer] = [adam, Muon(kernels, rate, _DECAY)]
    average = {name: value.clone() for name, value in layers.state_dict().items()}
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        layers.load_state_dict(saved["layers"])
        for optimiser, state in zip(optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(state)
        average, done = saved["average"], saved["step"]
    layers.train()
    now = {name: value for name, value in layers.state_dict().items() if value.is_floating_point()}
    recent = []
    left = range(done + 1, steps + 1)
    for step, loss in zip(left, losses(np.random.default_rng(done), (step / steps for step in left)), strict=False):
        layers.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(layers.parameters(), 2.0)
        for optimiser in optimisers:
            for group in optimiser.param_groups:
                group["lr"] = rate * min(step / 100, 1, 0.02 + (1 - step / steps) / 0.7)
            optimiser.step()
        for name, value in now.items():
            average[name].lerp_(value, min(1.0, max(20 / step, 0.002)))
        recent.append(loss.item())
        if step % 250 == 0 or step == steps:
            _log.info("step %d of %d: loss %.4f", step, steps, np.mean(recent))
            recent.clear()
            state = {
                "layers": layers.state_dict(),
                "optimisers": [o.state_dict() for o in optimisers],
                "average": average,
                "step": step,
            }
            torch.save(state, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
    layers.load_state_dict(average)
    layers.eval()
