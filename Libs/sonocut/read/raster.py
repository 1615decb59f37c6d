"""An image file that is one array with a header, and the scan that it holds."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sonocut.calibration import Scale, is_sheared
from sonocut.crop.checks import MAX_CHANNELS, check_size
from sonocut.errors import SonoCutError
from sonocut.read import plus
from sonocut.read.choice import Choice
from sonocut.read.scan import Kind, Scan

NO_SPACING = "its header gives no pixel size"
UNKNOWN_UNIT = "its spacing is in a unit that is no known length"
_MM_IN_UNIT = {
    1.0: ("", "mm", "millimeter", "millimetre"),
    10.0: ("cm", "centimeter", "centimetre"),
    1000.0: ("m", "meter", "metre"),
    1e-3: ("um", "µm", "μm", "micron", "micrometer", "micrometre"),
    25.4: ("in", "inch", "inche"),
}


class Axes(NamedTuple):
    """The length of each axis of a raster's array."""

    items: int
    """Frames, time points or layers."""
    slices: int
    rows: int
    cols: int
    channels: int


@dataclass(frozen=True, eq=False)
class Raster:
    """What such a file says. Images and masks are both read from this."""

    path: Path
    axes: Axes
    decode: Callable[[], np.ndarray] = field(repr=False)
    """Gives the array with all five `axes`."""
    to_lps: np.ndarray
    """From (column, row, slice, 1) to where Slicer puts it."""
    spacing: tuple[float, ...] = (0.0, 0.0, 0.0)
    """The mm between slices, rows and columns that the header states; 0 where it does not."""
    reason: str = NO_SPACING
    """Why it has no spacing, if so."""
    pixel_aspect: float = 1.0
    """A pixel's height over its width, where there is no spacing to tell."""
    is_placed: bool = False
    is_flat: bool = False
    """The header knows two dimensions of space only."""
    is_picture: bool = False
    """Its slices, if it has several, may as well be frames."""
    is_lossy: bool = False
    is_sequence: bool = False
    """Slicer shows the items one after another in one place."""
    skew: np.ndarray | None = None
    """The true steps along columns, rows and slices, as a matrix's columns, if `to_lps` squares them up."""
    unit_mm: float = 1.0
    fields: Mapping[str, str] = field(default_factory=dict)
    """The header's own keys and values."""
    parts: tuple[Path, ...] = ()

    def __post_init__(self) -> None:
        check_size((self.axes.items * self.axes.slices, self.axes.rows, self.axes.cols))


def mm_in_unit(name: str) -> float:
    """The millimetres in a unit of length, or 0 if it is none that is known."""
    word = name.strip().lower()
    singular = word.removesuffix("s") if len(word) > len("ms") else word
    return next((mm for mm, names in _MM_IN_UNIT.items() if singular in names), 0.0)


def _flat_axis_first(axes: Axes) -> list[int]:
    """The order of slices, rows and columns that makes a frame of a volume that is one voxel thick."""
    if axes.slices > 1 and axes.rows == 1:
        return [1, 0, 2]
    if axes.slices > 1 and axes.cols == 1:
        return [2, 0, 1]
    return [0, 1, 2]


def _scale(raster: Raster, order: list[int], shape: tuple[int, ...]) -> Scale:
    spacing = tuple(raster.spacing[axis] for axis in order)
    steps = (raster.to_lps[:3, :3] if raster.skew is None else raster.skew)[:, ::-1][:, order]
    has_pixel_size = all(math.isfinite(step) and step > 0 for step in spacing[1:])
    return Scale(
        shape[1:],
        spacing if has_pixel_size else (),
        reason=raster.reason,
        pixel_aspect=spacing[1] / spacing[2] if has_pixel_size else raster.pixel_aspect,
        is_frame_sheared=is_sheared(steps[:, 1:]),
        is_volume_sheared=is_sheared(steps),
    )


def scan_of(raster: Raster, choice: Choice) -> Scan:
    """The frame, cine or volume that a file holds."""
    path, axes = raster.path, raster.axes
    choice.check_no_data_type(path)
    plus.check_is_b_mode(path, raster.fields)
    if axes.channels > MAX_CHANNELS:
        raise SonoCutError(f"The file {path} has {axes.channels} values for each pixel, so it is no B-mode image.")
    order = _flat_axis_first(axes)
    depth, rows, cols = (axes[1 + axis] for axis in order)
    time = choice.time_point(path, axes.items if depth > 1 else 1)
    shape = (depth if depth > 1 else axes.items, rows, cols)
    if shape[0] == 1:
        kind = Kind.FRAME
    elif depth == 1:
        kind = Kind.CINE
    else:
        kind = Kind.PAGES if raster.is_picture else Kind.VOLUME

    def decode() -> np.ndarray:
        values = raster.decode().transpose(0, *(1 + axis for axis in order), 4)
        if values.dtype.kind == "c":
            raise SonoCutError(
                f"The file {path} holds complex numbers. Save the B-mode image, which is their envelope."
            )
        frames = values[time] if depth > 1 else values[:, 0]
        return np.ascontiguousarray(frames if axes.channels > 1 else frames[..., 0])

    scale = _scale(raster, order, shape)
    is_reconstructed = depth > 1 and axes.items == 1
    return Scan(
        kind,
        shape,
        raster.to_lps[:, [*(2 - axis for axis in reversed(order)), 3]],
        scale.with_step(0.0) if kind is Kind.CINE else scale,
        decode,
        path,
        beam=None if is_reconstructed else plus.beam(path, raster.fields),
        parts=raster.parts,
        is_sequence=kind is Kind.CINE and raster.is_sequence,
        is_placed=raster.is_placed,
        unit_mm=raster.unit_mm,
    )
