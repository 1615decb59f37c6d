"""True space: a mask's indices times its spacing, and the beam's direction in it."""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sonocut.crop.checks import checked_spacing, numbers
from sonocut.errors import SonoCutError

MAX_ASPECT = 1000
"""No pixel is more than this many times as long as it is wide."""

_ROWS = -2


def checked_steps(spacing: ArrayLike | None, ndim: int) -> np.ndarray | None:
    """Millimetres a pixel on each axis, or None when uncalibrated."""
    steps = checked_spacing(spacing, ndim)
    if steps is None:
        return None
    if max(steps) > MAX_ASPECT * min(steps):
        raise SonoCutError(
            f"The spacing {' x '.join(f'{step:g}' for step in steps)} mm cannot be true: "
            f"no pixel is over {MAX_ASPECT} times as long as it is wide."
        )
    return np.array(steps)


def _unit(vector: np.ndarray) -> np.ndarray:
    scaled = vector / np.abs(vector).max()  # so that tiny and huge numbers keep their length
    return np.asarray(scaled / np.linalg.norm(scaled))


@dataclass(frozen=True, eq=False)
class Beam:
    """The way that the sound travels."""

    direction: np.ndarray
    """A unit vector in true space, with its components in the array's order."""
    half_angle_deg: float | None = None
    """Of a focused beam's cone, if the transducer's size is known."""

    @classmethod
    def of(cls, beam: ArrayLike | None, shape: tuple[int, ...]) -> "Beam | None":
        """The beam as the user gives it. Left out, it runs down a frame's rows, and is not known in a volume."""
        ndim = len(shape)
        if beam is None:
            is_frame = ndim == 2 or shape[0] == 1
            return cls(np.eye(ndim)[_ROWS]) if is_frame else None
        direction = numbers(beam, "The beam's direction")
        if direction.shape != (ndim,) or not direction.any():
            raise SonoCutError(f"The beam's direction must be {ndim} numbers that are not all 0, not {beam!r}.")
        return cls(_unit(direction))

    @classmethod
    def required(cls, beam: ArrayLike | None, shape: tuple[int, ...]) -> "Beam":
        """The same, for a plan, which cannot do without."""
        known = cls.of(beam, shape)
        if known is None:
            raise SonoCutError(
                "A plan in a volume needs the beam's direction, which is never assumed. "
                "Mark it in Slicer, or give it with --beam or beam=."
            )
        return known

    @property
    def main_axis(self) -> int:
        """The array's axis that it runs most nearly along."""
        return int(np.abs(self.direction).argmax())

    @functools.cached_property
    def across(self) -> np.ndarray:
        """Unit vectors at right angles to it, as rows: one on a frame, two in a volume.

        They follow the array's other axes, the last first. So on an upright image the first runs along the rows.
        """
        ndim = len(self.direction)
        found = [self.direction]
        for axis in reversed(range(ndim)):
            if axis != self.main_axis:
                vector = np.eye(ndim)[axis]
                found.append(_unit(vector - sum(other * (other @ vector) for other in found)))
        return np.array(found[1:])

    @property
    def axes(self) -> np.ndarray:
        """`across`, then the direction itself. Places times its transpose have their depth as the last coordinate."""
        return np.vstack([self.across, self.direction])

    def tilted(self, angles_deg: ArrayLike) -> "Beam":
        """The beam leaning towards each of `across` by an angle."""
        slopes = np.tan(np.radians(np.asarray(angles_deg, float)))
        return Beam(_unit(self.direction + slopes @ self.across), self.half_angle_deg)
