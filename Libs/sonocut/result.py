"""What a method is asked, and what the user gets back."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from sonocut.crop.box import Box
from sonocut.crop.window import resize, resize_labels
from sonocut.errors import SonoCutError
from sonocut.prompt import Neighbour

Progress = Callable[[float], None]
"""Told the share done, from 0 to 1. It stops the work by raising `CancelledError`."""


def no_progress(_share: float) -> None:
    """The `Progress` of callers that show none."""


@dataclass(frozen=True)
class Task:
    """Checked input for a method. Areas are in pixels; points are rows of pixel indices."""

    organ: str
    method: str
    image: np.ndarray
    box: Box
    steps: tuple[float, ...]
    """The spacing, or ones when uncalibrated."""
    inside: np.ndarray
    outside: np.ndarray
    areas: tuple[float, ...]
    settings: dict[str, Any]
    progress: Progress = no_progress
    tight: bool = False
    """The box touches the lesion on every side."""
    calipers: np.ndarray | None = None
    """The longer diameter's ends, then the other's. `box` is the one that they imply."""
    neighbour: Neighbour | None = None
    """A method that cannot start from it uses `box` alone."""
    is_one_of_many: bool = False
    """It is a frame of a cine or a plane of a volume, where speed counts for more."""

    @property
    def shape(self) -> tuple[int, ...]:
        """The image's shape without colour."""
        return self.image.shape[: len(self.steps)]

    @property
    def has_points(self) -> bool:
        """Whether there is any correction point."""
        return len(self.inside) + len(self.outside) > 0


@dataclass(frozen=True)
class Finding:
    """A method's answer: a field that is positive in the lesion, over part of the image."""

    where: tuple[slice, ...]
    field: np.ndarray
    doubt: str = ""
    """A reason to review the outline."""
    stages: dict[str, np.ndarray] = dataclasses.field(default_factory=dict)
    pieces: int = 1
    """How many of the largest pieces to keep."""
    presence: float | None = None


@dataclass(frozen=True)
class Result:
    """An outline."""

    mask: np.ndarray
    """True in the lesion; the image's shape without colour."""
    box: Box
    """The box as used: clipped to the image, and widened to hold every inside point.

    For calipers or a corrected outline, it is a box round the lesion.
    """
    method: str
    settings: dict[str, Any]
    review_reason: str = ""
    """Why the outline needs a second look; empty when nothing suggests it."""
    presence: float | None = None
    """The learned method's estimate, from 0 to 1, that the box holds a lesion."""
    stages: dict[str, np.ndarray] = dataclasses.field(default_factory=dict, repr=False)
    """Intermediate images of the papers' pipelines, which cover the box at the method's own resolution."""

    @property
    def needs_review(self) -> bool:
        """Whether `review_reason` gives a reason."""
        return bool(self.review_reason)

    def stage(self, name: str) -> np.ndarray:
        """One of `stages` on the image's grid: zero outside the box, with regions numbered from 1."""
        if name not in self.stages:
            raise SonoCutError(
                f"This result has no {name} stage. The ncut and paper methods give stages, for one frame."
            )
        values = self.stages[name]
        box = Box(self.box)
        if values.dtype.kind == "f":
            whole = np.zeros(self.mask.shape, np.float32)
            whole[box.slices] = resize(values, box.size.tolist())
            return whole
        labels = np.zeros(self.mask.shape, np.int16)
        labels[box.slices] = resize_labels(values, box.size.tolist()) + 1
        return labels
