"""What the network is told of a prompt. Positions are continuous: a pixel spans from its index to the next."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from sonocut.calipers import arcs, longer_first

_ROOM_ROUND_CALIPERS = 0.04
_ROOM_ROUND_OUTLINE = 0.15
"""The room between a shape and each side of its box, as a share of the shape's extent."""


class Cue(Enum):
    """The kinds of prompt that the network knows."""

    ANY_BOX = auto()
    TIGHT_BOX = auto()
    CALIPERS = auto()
    OUTLINE = auto()


def box_round(points: np.ndarray, room: float) -> tuple[float, ...]:
    """The box round some points, with a share of their extent as room on each side."""
    low = points.min(axis=0)
    high = points.max(axis=0)
    margin = room * (high - low)
    return (*(low - margin).tolist(), *(high + margin).tolist())


@dataclass(frozen=True)
class Guide:
    """A prompt as the network takes it."""

    cue: Cue
    box: Sequence[float]
    """Where the network looks. It may reach past the image."""
    calipers: np.ndarray | None = None
    outline: np.ndarray | None = None
    """A mask of the image that is near the lesion's, such as the last frame's."""
    slack: float = 0.0
    """How far the lesion may be from `outline`, as in `Neighbour`."""

    @classmethod
    def of_box(cls, box: Sequence[float], tight: bool = False) -> "Guide":
        """A box round the lesion. A tight one touches it on every side."""
        return cls(Cue.TIGHT_BOX if tight else Cue.ANY_BOX, box)

    @classmethod
    def of_calipers(cls, calipers: np.ndarray) -> "Guide":
        """The ends of two crossing diameters, in either order."""
        ordered = longer_first(calipers)
        return cls(Cue.CALIPERS, box_round(arcs(ordered), _ROOM_ROUND_CALIPERS), calipers=ordered)

    @classmethod
    def of_outline(cls, outline: np.ndarray, extent: Sequence[float], slack: float) -> "Guide":
        """A mask that is near the lesion's. `extent` is its bounding box."""
        box = box_round(np.reshape(extent, (2, 2)), _ROOM_ROUND_OUTLINE)
        return cls(Cue.OUTLINE, box, outline=outline, slack=slack)

    def holding(self, points: np.ndarray) -> "Guide":
        """The same guide, with a box that also holds these points."""
        corners = np.reshape(self.box, (2, 2))
        return replace(self, box=box_round(np.concatenate([corners, points]), 0))
