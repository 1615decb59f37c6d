"""A scan, with what the user has said of it and marked on it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from sonocut.calibration import Calibration
from sonocut.crop.box import Box
from sonocut.kinds import Role
from sonocut.read.scan import Scan

Frame = int | None
"""Which frame of an image, counted from 0; None means the whole volume."""

_DOWN_THE_ROWS = (1.0, 0.0)


@dataclass(frozen=True, eq=False)
class Structure:
    """Something that a needle or a beam must keep away from."""

    name: str
    role: Role
    masks: Mapping[Frame, np.ndarray]
    """Its mask on each frame where it is marked, or under None its mask in the volume."""
    problem: str = ""
    """Why it has no mask, if it could not be placed on the image. No plan is then called clear."""

    def mask_on(self, frame: Frame) -> np.ndarray | None:
        """Its mask on a frame or in the volume, if it is marked there."""
        if frame is not None and None in self.masks:
            return np.asarray(self.masks[None][frame])
        return self.masks.get(frame)


@dataclass(frozen=True, eq=False)
class Image:
    """One frame, cine or volume."""

    name: str
    """What to call it on the user's screen. It may hold a patient's name, so no export repeats it."""
    scan: Scan
    entered_spacing: tuple[float, ...] | None = None
    """Millimetres a pixel on the array's last axes, by the user's word. It overrides the file."""
    entered_beam: tuple[float, ...] | None = None
    """The beam's direction along the array's axes, by the user's word. It overrides the file."""
    skin: np.ndarray | None = None
    """One point or two."""
    structures: tuple[Structure, ...] = ()

    def pixels(self, frame: Frame) -> np.ndarray:
        """One frame, or the whole volume."""
        return self.scan.volume() if frame is None else self.scan.frame(frame)

    def calibration(self, box: Box) -> Calibration:
        """The true scale where a box lies."""
        entered = self.entered_spacing
        if entered is not None and len(entered) >= box.ndim:
            return Calibration(entered[-box.ndim :])
        return self.scan.calibration(box)

    def beam(self, frame: Frame) -> tuple[float, ...] | None:
        """The beam's direction on a frame or in the volume.

        It is None in a volume unless the user or the file says, and on a slice that lies across the beam.
        """
        ndim = 3 if frame is None else 2
        for stated in (self.entered_beam, self.scan.beam):
            if stated is not None and len(stated) >= ndim and any(stated):
                through, within = stated[:-ndim], stated[-ndim:]
                return within if math.hypot(*within) >= math.hypot(*through) else None
        return None if frame is None else _DOWN_THE_ROWS
