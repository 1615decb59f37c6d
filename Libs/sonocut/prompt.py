"""What the user gives to say where a lesion is."""

from dataclasses import dataclass, field

import numpy as np

from sonocut.crop.box import Box


def no_points() -> np.ndarray:
    """An empty list of points."""
    return np.zeros((0, 2))


@dataclass(frozen=True, eq=False)
class Prompt:
    """One of a box, calipers or an existing outline, with any correction points. Positions are array indices."""

    box: Box | None = None
    tight: bool = False
    """The box touches the lesion on every side."""
    calipers: np.ndarray | None = None
    """Four points: the ends of one diameter, then of the other."""
    mask: np.ndarray | None = None
    """An outline to correct."""
    inside: np.ndarray = field(default_factory=no_points)
    outside: np.ndarray = field(default_factory=no_points)


@dataclass(frozen=True, eq=False)
class Neighbour:
    """The lesion's outline on a neighbouring frame or plane, laid on this one. The network starts from it."""

    mask: np.ndarray
    """Of this frame's shape, and not empty."""
    slack: float = 0.5
    """How far the lesion may be from it: from 0.1, for a few hundredths of its size, to 1, for a third."""
