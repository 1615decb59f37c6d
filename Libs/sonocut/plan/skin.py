"""The skin, from the user's marks."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sonocut.crop.checks import checked_points
from sonocut.errors import SonoCutError
from sonocut.measurement.space import Beam
from sonocut.plan.surface import Surface

_LEAST_SINE = 0.2
"""Of the angle between the skin and the beam. A steeper line is a slip."""
_MAX_INDEX = 1e6


def checked_places(points: ArrayLike | None, steps: np.ndarray, what: str) -> np.ndarray:
    """Points that the user gives as indices, as rows in true space."""
    indices = checked_points(points, len(steps), what)
    if (np.abs(indices) > _MAX_INDEX).any():
        raise SonoCutError(f"{what} must lie near the image, not at {points!r}.")
    return np.asarray(indices * steps)


@dataclass(frozen=True, eq=False)
class Skin:
    """A line on a frame or a plane in a volume, in true space."""

    point: np.ndarray
    inwards: np.ndarray
    """The unit vector at right angles to it that points into the body."""

    @classmethod
    def through(cls, marks: ArrayLike | None, steps: np.ndarray, beam: Beam) -> "Skin | None":
        """From marks in indices. At one it lies across the beam; with two it runs through both. None without any."""
        places = checked_places(marks, steps, "The skin points")
        if len(places) > 2:
            raise SonoCutError(f"The skin is marked by one point or two, not {len(places)}.")
        if not len(places):
            return None
        inwards = beam.direction
        along = places[-1] - places[0]
        if along @ along > 0:
            inwards = inwards - along * (inwards @ along) / (along @ along)
        sine = np.linalg.norm(inwards)
        if sine < _LEAST_SINE:
            raise SonoCutError("The skin line runs down the picture. Draw it along the skin, across the beam.")
        return cls(places[0], inwards / sine)

    def depth(self, places: np.ndarray) -> np.ndarray:
        """How far below the skin places lie, at right angles to it."""
        return np.asarray((places - self.point) @ self.inwards)

    def is_crossed_by(self, beam: Beam) -> bool:
        """Whether a beam comes in through it, and does not just graze it."""
        return bool(beam.direction @ self.inwards >= _LEAST_SINE)

    def depth_along(self, places: np.ndarray, beam: Beam) -> np.ndarray:
        """How far a beam that crosses the skin travels from there to places."""
        return np.asarray(self.depth(places) / (beam.direction @ self.inwards))

    def depth_of(self, lesion: Surface, steps: np.ndarray) -> float:
        """From the skin to a lesion's near edge."""
        nearest = float(self.depth(lesion.points).min())
        one_pixel = float(np.abs(self.inwards) @ steps)
        if nearest < -2 * one_pixel:
            raise SonoCutError("The skin mark lies below the top of the lesion. Move it onto the skin.")
        return max(nearest, 0.0)
