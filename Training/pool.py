"""The lesions to train on, and batches of samples from them."""

from dataclasses import dataclass

import numpy as np
import torch

from Training.layers import to_tensor
from Training.samples import Lesion, draw

BATCH = 32


@dataclass(frozen=True)
class Batch:
    """Samples, stacked as torch expects them."""

    pictures: torch.Tensor
    hints: torch.Tensor
    targets: torch.Tensor


@dataclass
class Pool:
    """Lesions, and how often each is drawn."""

    lesions: list[Lesion]
    shares: np.ndarray

    def batch(self, rng: np.random.Generator, strength: float = 1.0, plain_share: float = 0.0) -> Batch:
        """Fresh samples, changed with this `strength`. In `plain_share` of them the prompt misses the lesion."""
        chosen = rng.choice(len(self.lesions), BATCH, p=self.shares / self.shares.sum())
        samples = [draw(self.lesions[index], rng, strength, rng.random() < plain_share) for index in chosen]
        pictures = np.stack([sample.picture for sample in samples])
        hints = np.stack([sample.hints for sample in samples])
        targets = np.stack([sample.target for sample in samples])
        return Batch(to_tensor(pictures), to_tensor(hints), torch.from_numpy(targets)[:, None])
