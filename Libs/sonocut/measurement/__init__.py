"""Sizes of an outline."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sonocut.crop.checks import checked_mask
from sonocut.measurement.brightness import brightness_ratio
from sonocut.measurement.chords import edge_points, longest_chords, perimeter
from sonocut.measurement.inputs import checked_area, checked_picture
from sonocut.measurement.pieces import Body
from sonocut.measurement.space import Beam, checked_steps
from sonocut.text import Row

MM3_PER_ML = 1000

_PIXELS = "px"


def _figure(label: str, unit: str) -> Any:
    return field(default=None, metadata={"label": label, "unit": unit})


@dataclass(frozen=True)
class Measurements:
    """None marks what cannot be known: millimetres without a spacing, a volume from one frame, an area of a volume."""

    area_mm2: float | None = _figure("Area", "mm²")
    volume_ml: float | None = _figure("Volume", "ml")
    perimeter_mm: float | None = _figure("Perimeter", "mm")
    max_diameter_mm: float | None = _figure("Largest diameter", "mm")
    perpendicular_mm: float | None = _figure("Perpendicular diameter", "mm")
    third_diameter_mm: float | None = _figure("Third diameter", "mm")
    height_mm: float | None = _figure("Height", "mm")
    width_mm: float | None = _figure("Width", "mm")
    area_px: float | None = _figure("Area", _PIXELS)
    volume_px: float | None = _figure("Volume", _PIXELS)
    perimeter_px: float | None = _figure("Perimeter", _PIXELS)
    max_diameter_px: float | None = _figure("Largest diameter", _PIXELS)
    perpendicular_px: float | None = _figure("Perpendicular diameter", _PIXELS)
    third_diameter_px: float | None = _figure("Third diameter", _PIXELS)
    height_px: float | None = _figure("Height", _PIXELS)
    width_px: float | None = _figure("Width", _PIXELS)
    brightness_ratio: float | None = _figure("Brightness against the surroundings", "")
    diameters: tuple[np.ndarray, ...] = field(default=(), repr=False, compare=False)
    """Each diameter's two ends, as fractional indices of the mask; the largest first."""
    piece_count: int = 1
    """How many separate pieces the diameters span."""
    stray_px: int = 0
    """How many pixels lie apart from the lesion, and are left out of every length."""

    @property
    def diameters_mm(self) -> tuple[float, ...]:
        """The length of each of `diameters`; none while uncalibrated."""
        lengths = (self.max_diameter_mm, self.perpendicular_mm, self.third_diameter_mm)
        return tuple(length for length in lengths if length is not None)

    @property
    def diameters_px(self) -> tuple[float, ...]:
        """The same in pixels."""
        lengths = (self.max_diameter_px, self.perpendicular_px, self.third_diameter_px)
        return tuple(length for length in lengths if length is not None)

    def figures(self) -> dict[str, float | None]:
        """Every figure by name."""
        return {entry.name: getattr(self, entry.name) for entry in dataclasses.fields(self) if entry.metadata}

    def rows(self) -> list[Row]:
        """Label, value and unit of each known figure; pixels only where there are no millimetres."""
        is_calibrated = self.max_diameter_mm is not None
        rows: list[Row] = []
        for entry in dataclasses.fields(self):
            value = getattr(self, entry.name)
            if not entry.metadata or value is None:
                continue
            if entry.metadata["unit"] != _PIXELS or not is_calibrated:
                rows.append((entry.metadata["label"], value, entry.metadata["unit"]))
        return rows


@dataclass(frozen=True, eq=False)
class _Lengths:
    """Every length of an outline, in one unit."""

    chords: list[np.ndarray]
    diameters: list[float]
    perimeter: float | None
    height: float | None
    width: float | None

    def scaled(self, factor: float) -> "_Lengths":
        others = [None if length is None else length * factor for length in (self.perimeter, self.height, self.width)]
        return _Lengths(self.chords, [length * factor for length in self.diameters], *others)

    def figures(self, unit: str) -> dict[str, float | None]:
        names = ("max_diameter", "perpendicular", "third_diameter")
        lengths: dict[str, float | None] = dict(zip(names, self.diameters, strict=False))
        lengths.update(perimeter=self.perimeter, height=self.height, width=self.width)
        return {f"{name}_{unit}": length for name, length in lengths.items()}


def _lengths(mask: np.ndarray, edge: np.ndarray, steps: np.ndarray, beam: Beam | None) -> _Lengths:
    chords = longest_chords(edge, steps)
    diameters = [float(np.linalg.norm((end - start) * steps)) for start, end in chords]
    round_it = perimeter(mask, steps) if mask.ndim == 2 else None
    if beam is None:
        return _Lengths(chords, diameters, round_it, height=None, width=None)
    height = float(np.ptp(edge @ (beam.direction * steps)))
    width = float(np.ptp(edge @ (beam.across[0] * steps)))
    return _Lengths(chords, diameters, round_it, height, width)


def _measured_axes(shape: tuple[int, ...]) -> list[int]:
    """All axes, but for the flat one of a volume that is one voxel thick."""
    axes = list(range(len(shape)))
    if len(shape) == 3 and 1 in shape:
        axes.remove(shape.index(1))
    return axes


def _beam_on(axes: list[int], beam: ArrayLike | None, shape: tuple[int, ...]) -> Beam | None:
    """The part of the beam that runs along these axes, if any does."""
    known = Beam.of(beam, shape)
    if known is None or not known.direction[axes].any():
        return None
    return Beam.of(known.direction[axes], tuple(shape[axis] for axis in axes))


def measure(
    mask: ArrayLike,
    spacing: ArrayLike | None,
    image: ArrayLike | None = None,
    *,
    beam: ArrayLike | None = None,
    scanned: ArrayLike | None = None,
) -> Measurements:
    """Measure a 2D or 3D mask. `spacing` is in mm along its axes, or None. A 3D mask one voxel thick is a frame.

    Height runs along the `beam` and width across it. On a frame the beam runs down the rows unless it is given; a
    volume has no height or width without it. `image` adds the brightness, from the pixels in the mask `scanned`.

    >>> measure(np.ones((20, 40)), (0.5, 0.25)).area_mm2
    100.0
    """
    whole = checked_mask(mask)
    all_steps = checked_steps(spacing, whole.ndim)
    pixels = checked_picture(image, whole.shape)
    scanned_area = checked_area(scanned, whole.shape, "the scanned area")
    axes = _measured_axes(whole.shape)
    known_beam = _beam_on(axes, beam, whole.shape)

    body = Body.of(whole)
    lesion = body.mask.reshape(body.box.size[axes])
    is_frame = lesion.ndim == 2
    edge = edge_points(lesion)
    count = int(np.count_nonzero(lesion)) + body.stray_px
    lengths = _lengths(lesion, edge, np.ones(lesion.ndim), known_beam)
    figures = lengths.figures(_PIXELS)
    figures["area_px" if is_frame else "volume_px"] = count

    if all_steps is not None:
        steps = all_steps[axes]
        is_square = not np.ptp(steps)
        lengths = lengths.scaled(float(steps[0])) if is_square else _lengths(lesion, edge, steps, known_beam)
        figures.update(lengths.figures("mm"))
        amount = count * float(steps.prod())
        figures.update({"area_mm2": amount} if is_frame else {"volume_ml": amount / MM3_PER_ML})
    if pixels is not None:
        figures["brightness_ratio"] = brightness_ratio(body, pixels, scanned_area)

    to_all_axes = np.eye(whole.ndim)[axes]
    ends = tuple(chord @ to_all_axes + body.box.low for chord in lengths.chords)
    return Measurements(**figures, diameters=ends, piece_count=body.piece_count, stray_px=body.stray_px)
