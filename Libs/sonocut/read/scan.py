"""A decoded file."""

import enum
import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from sonocut.calibration import Calibration, Scale
from sonocut.errors import SonoCutError


class Kind(enum.Enum):
    """What the first axis of a scan's pixels is."""

    FRAME = "frame"
    CINE = "cine"
    VOLUME = "volume"
    PAGES = "pages"
    """Pictures in one file, which may be frames or slices: the box says which."""


@dataclass(frozen=True)
class Scan:
    """A file's pixels, where Slicer puts them, and their scale."""

    path: Path
    kind: Kind
    to_lps: np.ndarray
    """From (column, row, slice, 1) to Slicer's placement of the file, in LPS. It need not be true millimetres."""
    scale: Scale
    decode: Callable[[], np.ndarray] = field(repr=False)
    is_dicom: bool = False
    volume_advice: str = ""
    beam: tuple[float, ...] | None = None
    """The beam's direction along (slice, row, col), if the file says."""
    patient: str = ""
    """The same for all of one patient's files, and empty if the file does not tell. It is never written out."""

    @functools.cached_property
    def pixels(self) -> np.ndarray:
        """Frames or slices, rows, columns and perhaps colour; decoded on first use."""
        return self.decode()

    def calibration(self, box: Sequence[int]) -> Calibration:
        """The true scale for a box of four or six numbers."""
        return self.scale.calibration(box)

    def frame(self, index: int | None = None) -> np.ndarray:
        """One frame or slice, counted from 0. It need not be named if it is the only one."""
        count = len(self.pixels)
        if index is None and count > 1:
            ways = (
                "--frame, or follow it with --track"
                if self.kind is Kind.CINE
                else "--frame, or give a box of six numbers"
            )
            raise SonoCutError(
                f"The file has {count} {'slices' if self.kind is Kind.VOLUME else 'frames'}. "
                f"Say which one the box is on with {ways}."
            )
        if not 0 <= (index or 0) < count:
            raise SonoCutError(f"There is no frame {index}: the file has frames 0 to {count - 1}.")
        return np.asarray(self.pixels[index or 0])

    def volume(self) -> np.ndarray:
        """All slices, if the third axis is depth."""
        if self.kind is Kind.CINE:
            raise SonoCutError(
                "The file is a cine loop: its frames are time, not depth. Give a box of four numbers."
                + self.volume_advice
            )
        if self.kind is Kind.FRAME:
            raise SonoCutError("The file is a single frame. Give a box of four numbers." + self.volume_advice)
        return self.pixels
