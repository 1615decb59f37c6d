"""Millimetres are right or absent. This file decides which, for files and for Slicer's volumes alike."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sonocut.crop.box import Box
from sonocut.crop.checks import MAX_SPACING_MM, MIN_SPACING_MM, checked_spacing
from sonocut.errors import SonoCutError

PICTURE = "a picture file holds at most a print resolution, not the scanner's scale"
NO_STEP = "nothing says how far apart its slices are"
_REGION_MISFIT = "its ultrasound region does not fit the frame, which was resized or cropped after the scan"
SHEARED = "its grid is sheared"
SAME_SPACING = 1e-4
"""Two spacings that differ by less than this share are the same number, rounded differently."""

_MM_PER_INCH = 25.4
_PRINT_DPI = (72, 96, 100, 120, 144, 150, 180, 200, 220, 240, 300, 600)
_SAME_DPI = 3e-4
"""BMP and PNG round a resolution to whole pixels a metre."""
_SAME_REGION_SCALE = 1e-3
_SQUARE_ENOUGH = 0.01
"""How far a pixel's aspect may be from 1, and the cosine between two axes from 0."""
_GRAZED_SHARE = 0.02
"""A region that holds less of a box than this has no say in its scale."""
_MIN_COVERED_SHARE = 0.6
_REGION_OVERSHOOT = 1
"""Scanners write a region's last pixel one too far."""
_MIN_LINE_PIXELS = 5


@dataclass(frozen=True)
class Calibration:
    """The spacing in mm along the array's axes, or None and the reason."""

    spacing: tuple[float, ...] | None
    reason: str = ""

    def agrees(self, spacing: Sequence[float]) -> bool:
        """Whether a grid's spacing is this one, on the last axes."""
        if self.spacing is None:
            return False
        count = min(len(self.spacing), len(spacing))
        return same_spacing(self.spacing[-count:], spacing[-count:])


@dataclass(frozen=True)
class Region:
    """A part of a DICOM frame with its own scale."""

    box: Box
    spacing: tuple[float, ...]


def same_spacing(first: Sequence[float] | np.ndarray, second: Sequence[float] | np.ndarray | float) -> bool:
    """Whether two spacings differ by rounding only."""
    return bool(np.allclose(first, second, rtol=SAME_SPACING, atol=0))


def spacing_of(placement: np.ndarray) -> np.ndarray:
    """The steps between slices, rows and columns, of a matrix that places (column, row, slice, 1)."""
    return np.asarray(np.linalg.norm(placement[:3, :3], axis=0)[::-1])


def is_sheared(axes: np.ndarray) -> bool:
    """Whether the columns of a matrix, which are a grid's steps in space, are not at right angles."""
    directions = axes / np.linalg.norm(axes, axis=0)
    cosines = directions.T @ directions
    return not np.allclose(cosines, np.eye(len(cosines)), atol=_SQUARE_ENOUGH)


def _is_print_resolution(step: float) -> bool:
    return any(math.isclose(_MM_PER_INCH / step, dpi, rel_tol=_SAME_DPI) for dpi in _PRINT_DPI)


def from_header(spacing: Sequence[float]) -> Calibration:
    """Judge the spacing that a header or a volume node states."""
    if not all(MIN_SPACING_MM <= step <= MAX_SPACING_MM for step in spacing):
        return Calibration(None, "its stated spacing is not a possible pixel size")
    in_plane, between_slices = spacing[-2:], spacing[:-2]
    if same_spacing(in_plane, 1):
        return Calibration(None, "its spacing of 1 is what files hold when they know none")
    # A measured step shows that the spacing is a scanner's. Pictures that were stacked have a step of 1.
    if same_spacing(between_slices, 1) and all(_is_print_resolution(step) for step in in_plane):
        return Calibration(None, f"its spacing is a print resolution of {_MM_PER_INCH / in_plane[0]:.0f} dpi")
    return Calibration(tuple(float(step) for step in spacing))


def from_line(length: float, known_mm: float, proportions: Sequence[float]) -> tuple[float, ...]:
    """The spacing at which a line is `known_mm` long, if it is `length` long at a spacing of `proportions`."""
    if not known_mm > 0:
        raise SonoCutError("Enter the line's true length in mm.")
    if not length >= _MIN_LINE_PIXELS * min(proportions):
        raise SonoCutError("The calibration line is too short. Draw it between two far marks of the scale bar.")
    return tuple(float(step * known_mm / length) for step in proportions)


def _share_inside(box: Box, region: Region) -> float:
    """How much of a box lies in a region, from 0 to 1."""
    outer = Box(region.box)
    overlap = np.minimum(box.high, outer.high) - np.maximum(box.low, outer.low)
    return float(np.prod(overlap.clip(min=0) / box.size.clip(min=1)))


def _covered_share(box: Box, regions: Sequence[Region]) -> float:
    """How much of a box lies in any region. Regions may overlap, as a colour box does with its tissue image."""
    if len(regions) == 1:
        return _share_inside(box, regions[0])
    is_covered = np.zeros(box.size, bool)
    for region in regions:
        within_box = Box(np.subtract(region.box, [*box.low, *box.low])).clipped(is_covered.shape)
        is_covered[within_box.slices] = True
    return float(is_covered.mean())


@dataclass(frozen=True)
class Scale:
    """What a file's header says of its scale. It is plain data, so that a Slicer scene can keep it."""

    shape: tuple[int, ...]
    """Rows and columns."""
    stated: tuple[float, ...] = ()
    """The spacing between slices, rows and columns, if the header has any. One that it lacks is 0."""
    regions: tuple[Region, ...] = ()
    """They take the place of the stated spacing of rows and columns."""
    reason: str = ""
    """Why there is no scale, if there is neither."""
    pixel_aspect: float = 1.0
    """A pixel's height over its width, as far as the file tells."""
    step_reason: str = NO_STEP
    """Why there is no spacing between slices, if there is none."""
    is_confirmed: bool = False
    """The stated spacing is the user's word, so even 1 mm counts, and regions only tell the panes apart."""
    is_frame_sheared: bool = False
    is_volume_sheared: bool = False
    has_shrunk: bool = False
    """A region without a scale, which is not among `regions`, lies far outside the frame."""
    probe_radius_mm: float = 0.0
    """The columns are the lines of a concave probe of this radius, so they draw together with depth. 0 if not."""

    @property
    def regions_fit(self) -> bool:
        """False if the frame was cropped or shrunk after the regions were written."""
        limit = np.add(self.shape, _REGION_OVERSHOOT)
        return not self.has_shrunk and all((Box(region.box).high <= limit).all() for region in self.regions)

    def calibration(self, box: Sequence[int]) -> Calibration:
        """The true scale for a box of four or six numbers."""
        whole = Box(box)
        if self._is_sheared(whole.ndim):
            return Calibration(None, SHEARED)
        on_frame = Box.from_corners(whole.low[-2:], whole.high[-2:])
        has_regions = self.regions and not self.is_confirmed
        in_plane = self._of_regions(on_frame) if has_regions else self._of_header(whole.ndim)
        if in_plane.spacing is None:
            return in_plane
        down, across = in_plane.spacing[-2:]
        if self.probe_radius_mm:
            depth_mm = on_frame.centre[0] * down
            across *= float(1 - depth_mm / self.probe_radius_mm)
        if whole.ndim == 2:
            return Calibration((down, across))
        if not MIN_SPACING_MM <= self.step <= MAX_SPACING_MM:
            return Calibration(None, self.step_reason)
        return Calibration((self.step, down, across))

    @property
    def step(self) -> float:
        """The spacing between slices, or 0."""
        return self.stated[0] if len(self.stated) == 3 else 0.0

    def with_step(self, step_mm: float, reason: str = NO_STEP) -> "Scale":
        """The same scale with another spacing between slices; 0 with the reason why there is none."""
        in_plane = self.stated[-2:] or (0.0, 0.0)
        return dataclasses.replace(self, stated=(step_mm, *in_plane), step_reason=reason)

    def entered_spacing(self, numbers: Any, ndim: int) -> tuple[float, ...] | None:
        """A spacing that the user typed, for each axis. It is refused where it cannot be the whole truth."""
        spacing = checked_spacing(numbers, ndim)
        if spacing is None:
            return None
        if self._is_sheared(ndim):
            raise SonoCutError(
                "The image's grid is sheared, so no spacing gives true millimetres. "
                "Resample it to a grid with right angles, as Slicer's Crop Volume module does."
            )
        if np.size(numbers) == 1 and abs(self.pixel_aspect - 1) > _SQUARE_ENOUGH:
            raise SonoCutError(
                f"The file says that its pixels are {self.pixel_aspect:.3g} times as high as they are wide, so one "
                "number cannot be their spacing. Give one for each axis, or calibrate with a scale line."
            )
        return spacing

    def pane(self, box: Box) -> Box:
        """The part of the frame that shows the scan in which a box lies: its region, or else the whole frame."""
        held = [region for region in self.regions if _share_inside(box, region) > 0]
        if not held or not self.regions_fit:
            return Box.whole(self.shape)
        best = max(held, key=lambda region: _share_inside(box, region))
        # A colour box is a region within the tissue image, and of its scale.
        around = [
            Box(region.box)
            for region in held
            if _share_inside(Box(best.box), region) == 1 and same_spacing(region.spacing, best.spacing)
        ]
        return max(around, key=lambda pane: pane.size.prod()).clipped(self.shape)

    def _is_sheared(self, ndim: int) -> bool:
        return self.is_frame_sheared or (ndim == 3 and self.is_volume_sheared)

    def _of_header(self, ndim: int) -> Calibration:
        if not any(self.stated[-2:]):
            return Calibration(None, self.reason)
        if self.is_confirmed:
            return Calibration(self.stated[-2:])
        has_step = ndim == 3 and MIN_SPACING_MM <= self.step <= MAX_SPACING_MM
        return from_header(self.stated if has_step else self.stated[-2:])

    def _of_regions(self, box: Box) -> Calibration:
        if not self.regions_fit:
            return Calibration(None, _REGION_MISFIT)
        touched = [region for region in self.regions if _share_inside(box, region) > _GRAZED_SHARE]
        if not touched or _covered_share(box, touched) < _MIN_COVERED_SHARE:
            return Calibration(None, "the box lies outside the frame's calibrated ultrasound regions")
        spacing = tuple(touched[0].spacing)
        if not all(np.allclose(region.spacing, spacing, rtol=_SAME_REGION_SCALE, atol=0) for region in touched):
            return Calibration(None, "the box covers ultrasound regions of different scales")
        if not all(MIN_SPACING_MM <= step <= MAX_SPACING_MM for step in spacing):
            return Calibration(None, "its ultrasound region's spacing is not a possible pixel size")
        return Calibration(spacing)
