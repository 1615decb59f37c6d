"""Millimetres are right or absent. This file decides which, for files and for Slicer's volumes alike."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from sonocut.errors import SonoCutError

_PRINT_DPI = (72, 96, 100, 120, 144, 150, 180, 200, 220, 240, 300, 600)


@dataclass(frozen=True)
class Calibration:
    """The spacing in mm along the array's axes, or None and the reason."""

    spacing: tuple[float, ...] | None
    reason: str = ""

    def agrees(self, spacing: Sequence[float]) -> bool:
        """Whether a grid's spacing is this one, on the last axes."""
        pairs = zip((self.spacing or ())[::-1], spacing[::-1], strict=False)
        return self.spacing is not None and all(math.isclose(a, b, rel_tol=1e-4) for a, b in pairs)


@dataclass(frozen=True)
class Region:
    """A part of a DICOM frame with its own scale."""

    box: tuple[int, ...]
    spacing: tuple[float, ...]


PICTURE = "a picture file holds at most a print resolution, not the scanner's scale"


def from_header(spacing: Sequence[float]) -> Calibration:
    """Judge the spacing that a header or a volume node states."""
    if not all(math.isfinite(step) and 1e-4 <= step <= 100 for step in spacing):
        return Calibration(None, "its stated spacing is not a possible pixel size")
    if all(math.isclose(step, 1, rel_tol=1e-4) for step in spacing[-2:]):
        return Calibration(None, "its spacing of 1 is what files hold when they know none")
    if len(spacing) == 2 and all(
        any(math.isclose(25.4 / step, dpi, rel_tol=3e-4) for dpi in _PRINT_DPI) for step in spacing
    ):
        return Calibration(None, f"its spacing is a print resolution of {25.4 / spacing[0]:.0f} dpi")
    return Calibration(tuple(float(step) for step in spacing))


def from_regions(regions: Sequence[Region], shape: Sequence[int], box: Sequence[int]) -> Calibration:
    """The scale of the ultrasound region that holds a box on a frame of this shape."""
    if any(
        region.box[2] > shape[0] + 1 or region.box[3] > shape[1] + 1 for region in regions
    ):  # scanners write one too many
        return Calibration(
            None, "its ultrasound region does not fit the frame, which was resized or cropped after the scan"
        )

    def share(region: Region) -> float:
        sides = (
            (min(box[i + 2], region.box[i + 2]) - max(box[i], region.box[i])) / (box[i + 2] - box[i]) for i in (0, 1)
        )
        return math.prod(max(side, 0) for side in sides)

    touched = [region for region in regions if share(region) > 0.02]
    if sum(map(share, touched)) < 0.6:
        return Calibration(None, "the box lies outside the frame's calibrated ultrasound regions")
    first = touched[0].spacing
    if not all(
        math.isclose(a, b, rel_tol=1e-3) for region in touched for a, b in zip(region.spacing, first, strict=True)
    ):
        return Calibration(None, "the box covers ultrasound regions of different scales")
    return Calibration(first)


def from_line(length: float, known_mm: float, proportions: Sequence[float]) -> tuple[float, ...]:
    """The spacing at which a line is `known_mm` long, if it is `length` long at a spacing of `proportions`."""
    if not known_mm > 0:
        raise SonoCutError("Enter the line's true length in mm.")
    if not length >= 5 * min(proportions):
        raise SonoCutError("The calibration line is too short. Draw it between two far marks of the scale bar.")
    return tuple(float(step * known_mm / length) for step in proportions)


@dataclass(frozen=True)
class Scale:
    """What a file's header says of its scale. It is plain data, so that a Slicer scene can keep it."""

    shape: tuple[int, ...]
    """Rows and columns."""
    stated: tuple[float, ...] = ()
    """The spacing between slices, rows and columns, if the header has one."""
    regions: tuple[Region, ...] = ()
    reason: str = ""
    """Why there is no scale, if there is neither."""
    pixel_aspect: float = 1.0
    """A pixel's height over its width, as far as the file tells."""

    def calibration(self, box: Sequence[int]) -> Calibration:
        """The true scale for a box of four or six numbers."""
        if self.regions and len(box) == 4:
            return from_regions(self.regions, self.shape, box)
        return from_header(self.stated[-(len(box) // 2) :]) if self.stated else Calibration(None, self.reason)
