"""Pixels with their meaning: what each axis is, where they lie, and their scale."""

import dataclasses
import enum
import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from sonocut.calibration import Calibration, Scale
from sonocut.crop.box import Box
from sonocut.crop.checks import MAX_CHANNELS, check_size, checked_pixels, checked_spacing, numbers
from sonocut.errors import SonoCutError

if TYPE_CHECKING:
    from sonocut.crop.scanned import Screen, Sweep

Frames = np.ndarray | Sequence[np.ndarray]
"""Frames or slices, each of rows, columns and perhaps colour."""

_KEPT_FINDERS = 8


class Kind(enum.Enum):
    """What the first axis of a scan's pixels is."""

    FRAME = "frame"
    CINE = "cine"
    VOLUME = "volume"
    PAGES = "pages"
    """Pictures that may be frames or slices: the box says which."""


@dataclass(frozen=True)
class DicomSource:
    """Which frames of which DICOM files a scan's frames or slices are."""

    files: tuple[str, ...]
    """One file, or one for each slice."""
    frames: tuple[int, ...]
    """For each slice, its frame in its file, counted from 0."""

    def file_of(self, index: int) -> Path:
        """The file that holds a frame or slice of the scan."""
        return Path(self.files[index if len(self.files) > 1 else 0])


@dataclass(frozen=True, eq=False)
class Scan:
    """A frame, a cine or a volume, where Slicer puts it, and its scale."""

    kind: Kind
    shape: tuple[int, ...]
    """Frames or slices, rows and columns."""
    to_lps: np.ndarray
    """From (column, row, slice, 1) to Slicer's placement of the scan, in LPS. It need not be true millimetres."""
    scale: Scale
    decode: Callable[[], Frames] = field(repr=False)
    path: Path | None = None
    """The file or folder that the user named."""
    beam: tuple[float, ...] | None = None
    """The beam's direction along (slice, row, col), if the file says."""
    patient: str = field(default="", repr=False)
    """The same for all of one patient's files, and empty if the file does not tell. No export holds it."""
    study_date: str = field(default="", repr=False)
    """As YYYYMMDD, and empty if the file does not tell. Of an export, only the DICOM files hold it."""
    dicom: DicomSource | None = None
    parts: tuple[Path, ...] = ()
    """The files that hold the pixels, where they are not `path` itself."""
    is_sequence: bool = False
    """Slicer shows the frames one after another in the place of slice 0, and not as a stack."""
    is_placed: bool = True
    """False if `to_lps` is no position from the file, but one that Slicer makes up. Other programs make up others."""
    to_patient: np.ndarray | None = None
    """Like `to_lps`, but by the word of a DICOM file that gives its place in the patient. Slicer may ignore that."""
    unit_mm: float = 1.0
    """The millimetres in a unit of `to_lps`, for a file that names a unit which Slicer ignores."""
    volume_advice: str = ""
    """What to add when the user takes this for a volume and it is none."""
    _finders: dict[tuple[int | None, Box], "Screen | Sweep"] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def from_array(
        cls,
        pixels: Any,
        spacing: ArrayLike | None = None,
        *,
        kind: Kind | None = None,
        to_lps: np.ndarray | None = None,
        beam: Sequence[float] | None = None,
        patient: str = "",
    ) -> "Scan":
        """A scan of pixels that are already in memory. They are not copied.

        A list of frames is a cine, a 2D array a frame and a 3D array a volume, unless `kind` says otherwise. A last
        axis of up to four is colour. `spacing` is in mm along the axes of a frame, or of the volume.

        >>> scan = Scan.from_array([np.zeros((30, 40))] * 5, spacing=0.2)
        >>> scan.kind.value, scan.shape, scan.calibration((0, 0, 9, 9)).spacing
        ('cine', (5, 30, 40), (0.2, 0.2))
        """
        kind = kind or _kind_of(pixels)
        frames = _checked_frames(pixels, kind)
        shape = (len(frames), *frames[0].shape[:2])
        has_depth = kind is Kind.VOLUME or (kind is Kind.PAGES and np.size(spacing) == 3)  # type: ignore[arg-type]
        steps = checked_spacing(spacing, 3 if has_depth else 2) or ()
        stated = (0.0, *steps)[-3:] if steps else ()
        scale = Scale(shape[1:], stated, reason="no spacing was given", is_confirmed=True)
        if to_lps is None:
            grid_steps = (1.0, 1.0, 1.0, *steps)[-3:]
            placement = np.diag([*grid_steps[::-1], 1.0])
        else:
            placement = np.asarray(to_lps, float)
        return cls(
            Kind.FRAME if shape[0] == 1 else kind,
            shape,
            placement,
            scale,
            lambda: frames,
            beam=None if beam is None else (0.0, *numbers(beam, "The beam").tolist())[-3:],
            patient=patient,
            is_placed=to_lps is not None,
        )

    @property
    def is_dicom(self) -> bool:
        """Whether a DICOM SEG can refer to it."""
        return self.dicom is not None

    @property
    def files(self) -> tuple[Path, ...]:
        """Every file that it is read from."""
        named = () if self.path is None or self.path.is_dir() else (self.path,)
        return tuple(dict.fromkeys((*named, *self.parts)))

    @functools.cached_property
    def frames(self) -> Frames:
        """The frames or slices; decoded on first use."""
        return self.decode()

    @functools.cached_property
    def pixels(self) -> np.ndarray:
        """All of them as one array, which is a copy if they were given as a list."""
        return np.asarray(self.frames)

    def calibration(self, box: Sequence[int]) -> Calibration:
        """The true scale for a box of four or six numbers."""
        return self.scale.calibration(box)

    def entered_spacing(self, spacing: Any, ndim: int) -> tuple[float, ...] | None:
        """A spacing that the user typed, for each axis. It is refused where it cannot be the whole truth."""
        return self.scale.entered_spacing(spacing, ndim)

    def checked_frame(self, index: int | None) -> int:
        """The number of a frame or slice, counted from 0. It need not be named if it is the only one."""
        count = self.shape[0]
        if index is None and count > 1:
            things = "slices" if self.kind is Kind.VOLUME else "frames"
            other_way = "follow it with --track" if self.kind is Kind.CINE else "give a box of six numbers"
            raise SonoCutError(
                f"The file has {count} {things}. Say which one the box is on with --frame, or {other_way}."
            )
        if index is not None and not 0 <= index < count:
            raise SonoCutError(f"There is no frame {index}: the file has frames 0 to {count - 1}.")
        return index or 0

    def frame(self, index: int | None = None) -> np.ndarray:
        """One frame or slice."""
        return np.asarray(self.frames[self.checked_frame(index)])

    def volume(self) -> np.ndarray:
        """All slices, if the third axis is depth."""
        if self.kind is Kind.CINE:
            raise SonoCutError(
                "The file is a cine loop: its frames are time, not depth. Give a box of four numbers. If they are "
                f"parallel slices an even distance apart, give it with --slice-spacing.{self.volume_advice}"
            )
        if self.kind is Kind.FRAME:
            raise SonoCutError(f"The file is a single frame. Give a box of four numbers.{self.volume_advice}")
        return self.pixels

    def as_volume(self, step_mm: float) -> "Scan":
        """The frames as the slices of a volume, this far apart by the user's word."""
        if self.kind is Kind.FRAME:
            raise SonoCutError(f"The file is a single frame, so it has no slices to space.{self.volume_advice}")
        (step,) = checked_spacing(step_mm, 1) or (0.0,)
        scale = self.scale.with_step(step)
        return dataclasses.replace(self, kind=Kind.VOLUME, scale=scale, decode=lambda: self.frames, is_sequence=False)

    def scanned_area(self, frame: int | None, box: Sequence[int]) -> np.ndarray:
        """Where the pane that holds a box shows the scan, as a mask of a frame or, for `frame` None, of the volume.

        It is the file's ultrasound region, or else the whole frame, narrowed to the sector that the pixels show.
        """
        from sonocut.crop.scanned import Screen, Sweep  # scipy is slow to load

        held = Box(box)
        pane = self.scale.pane(Box.from_corners(held.low[-2:], held.high[-2:]))
        key = (None if held.ndim == 3 else self.checked_frame(frame), pane)
        if key not in self._finders:
            if len(self._finders) >= _KEPT_FINDERS:
                del self._finders[next(iter(self._finders))]
            self._finders[key] = Sweep(self.volume(), pane) if held.ndim == 3 else Screen(self.frame(frame), pane)
        return self._finders[key].area_at(held)


def _kind_of(pixels: Any) -> Kind:
    """What pixels are taken for if the caller does not say."""
    if isinstance(pixels, list | tuple) and pixels and np.ndim(pixels[0]) >= 2:
        return Kind.CINE
    shape = np.shape(pixels)
    is_colour_frame = len(shape) == 3 and shape[-1] <= MAX_CHANNELS
    return Kind.FRAME if len(shape) <= 2 or is_colour_frame else Kind.VOLUME


def _checked_frames(pixels: Any, kind: Kind) -> Frames:
    if kind is Kind.FRAME:
        return checked_pixels(pixels, 2)[None]
    if not isinstance(pixels, list | tuple):
        return checked_pixels(pixels, 3)
    frames = [checked_pixels(frame, 2) for frame in pixels]
    if len({frame.shape for frame in frames}) != 1:
        raise SonoCutError("The frames of a cine must all have one size, and there must be at least one.")
    check_size((len(frames), *frames[0].shape[:2]))
    return frames
