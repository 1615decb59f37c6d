"""The training loop, which both stages share."""

import logging
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch

from Training.layers import PRECISION
from Training.muon import Muon

Losses = Callable[[np.random.Generator, Iterator[float]], Iterator[torch.Tensor]]
"""Gives a loss for each step, and is told the share of the run that is done."""

_DECAY = 0.05
_ADAM_BETAS = (0.9, 0.99)
_THIN = 4
"""A kernel with no more input or output channels than this is left to AdamW."""
_GRADIENT_LIMIT = 2.0
_WARM_UP_STEPS = 100
_COOLING_SHARE = 0.7
"""The learning rate falls evenly over this last share of the run."""
_LAST_RATE_SHARE = 0.02
_AVERAGED_STEPS = 1000
_CHECKPOINT_STEPS = 250
_log = logging.getLogger(__name__)


def _rate_share(step: int, steps: int) -> float:
    warming = step / _WARM_UP_STEPS
    cooling = _LAST_RATE_SHARE + (1 - step / steps) / _COOLING_SHARE
    return min(warming, 1, cooling)


def _optimisers(layers: torch.nn.Module, rate: float) -> list[torch.optim.Optimizer]:
    scalars = [parameter for parameter in layers.parameters() if parameter.ndim == 1]
    kernels = [parameter for parameter in layers.parameters() if parameter.ndim > 1]
    thin = [kernel for kernel in kernels if min(kernel.shape[:2]) <= _THIN]
    thick = [kernel for kernel in kernels if min(kernel.shape[:2]) > _THIN]
    groups = [{"params": thin}, {"params": scalars, "weight_decay": 0}]
    adam = torch.optim.AdamW(groups, rate, _ADAM_BETAS, weight_decay=_DECAY, fused=True)
    return [adam, Muon(thick, rate, _DECAY, PRECISION)]


class _Run:
    """Everything that changes while some layers are trained."""

    def __init__(self, layers: torch.nn.Module, rate: float) -> None:
        self.layers = layers
        self.optimisers = _optimisers(layers, rate)
        self.average = {name: value.clone() for name, value in layers.state_dict().items()}
        self.step = 0

    def save(self, checkpoint: Path) -> None:
        optimisers = [optimiser.state_dict() for optimiser in self.optimisers]
        state = {
            "layers": self.layers.state_dict(),
            "optimisers": optimisers,
            "average": self.average,
            "step": self.step,
        }
        unfinished = checkpoint.with_suffix(".part")
        torch.save(state, unfinished)
        unfinished.replace(checkpoint)

    def resume(self, checkpoint: Path) -> None:
        saved = torch.load(checkpoint)
        self.layers.load_state_dict(saved["layers"])
        for optimiser, state in zip(self.optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(state)
        self.average = saved["average"]
        self.step = saved["step"]

    def descend(self, loss: torch.Tensor, rate: float) -> None:
        self.step += 1
        self.layers.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.layers.parameters(), _GRADIENT_LIMIT)
        for optimiser in self.optimisers:
            for group in optimiser.param_groups:
                group["lr"] = rate
            optimiser.step()
        averaged_steps = np.clip(self.step / 10, 1, _AVERAGED_STEPS)
        for name, value in self.layers.state_dict().items():
            if value.is_floating_point():
                self.average[name].lerp_(value, 1 / averaged_steps)


def fit(layers: torch.nn.Module, losses: Losses, steps: int, rate: float, checkpoint: Path) -> None:
    """Train `layers` and leave them at their moving average. An interrupted run resumes."""
    run = _Run(layers, rate)
    if checkpoint.exists():
        run.resume(checkpoint)
    layers.train()
    steps_left = range(run.step + 1, steps + 1)
    each_loss = losses(np.random.default_rng(run.step), (step / steps for step in steps_left))
    recent = []
    for step, loss in zip(steps_left, each_loss, strict=False):
        run.descend(loss, rate * _rate_share(step, steps))
        recent.append(loss.item())
        if step % _CHECKPOINT_STEPS == 0 or step == steps:
            _log.info("step %d of %d: loss %.4f", step, steps, np.mean(recent))
            recent.clear()
            run.save(checkpoint)
    layers.load_state_dict(run.average)
    layers.eval()
