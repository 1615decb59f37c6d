"""What the user gives to say where a lesion is."""

from dataclasses import dataclass, field

import numpy as np

from sonocut.crop.box import Box


def _no_points() -> np.ndarray:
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
    inside: np.ndarray = field(default_factory=_no_points)
    outside: np.ndarray = field(default_factory=_no_points)
