"""What DICOM says of each frame: where it lies, when it was taken, and what kind of data it shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydicom import Dataset
from pydicom.tag import Tag

from sonocut.read.dicom.header import frame_count, functional_group, number_in, numbers_in
from sonocut.read.dicom.vendors import breast_sweep

UPRIGHT = np.array([1.0, 0.0, 0.0, 0.0, 1.0, 0.0])
"""The orientation of a frame whose rows run along X and whose columns run along Y."""
_OFFSET_VECTORS = ("SliceLocationVector", "GridFrameOffsetVector")


@dataclass(frozen=True, eq=False)
class Instance:
    """One DICOM file."""

    path: Path
    header: Dataset


@dataclass(frozen=True, eq=False)
class Plane:
    """One frame of one file."""

    instance: Instance
    frame: int
    position: np.ndarray | None
    """Of its first pixel, in mm."""
    orientation: np.ndarray
    """The direction along a row, and then down a column."""
    is_in_patient: bool
    """False if the position is only relative to the other frames."""
    pixel_spacing: tuple[float, ...]
    """Between rows and between columns; empty if it is not stated."""
    time: float
    data_type: str

    @property
    def normal(self) -> np.ndarray:
        """The direction at right angles to it."""
        return normal_of(self.orientation)


def normal_of(orientation: np.ndarray) -> np.ndarray:
    """The direction at right angles to a frame of this orientation."""
    return np.asarray(np.cross(orientation[:3], orientation[3:]))


def _orientation(holder: Dataset, keyword: str) -> np.ndarray | None:
    """An orientation as unit vectors. Scanners that know none write zeros."""
    values = numbers_in(holder, keyword, 6)
    if values is None or not normal_of(values).any():
        return None
    directions = values.reshape(2, 3)
    return np.ravel(directions / np.linalg.norm(directions, axis=1, keepdims=True))


def _is_timed(header: Dataset) -> bool:
    """Whether a file without functional groups says that its frames are time."""
    pointers = np.ravel(header.get("FrameIncrementPointer") or []).tolist()
    if Tag("SpacingBetweenSlices") in pointers or breast_sweep(header) is not None:
        return False
    return bool(number_in(header, "FrameTime") or number_in(header, "CineRate") or header.get("FrameTimeVector"))


def stated_step(header: Dataset) -> float:
    """The spacing between slices, or 0. A thickness is no such thing, since slices may overlap or leave gaps."""
    measures = functional_group(header, 0, "PixelMeasuresSequence")
    return number_in(measures, "SpacingBetweenSlices") or number_in(header, "SpacingBetweenSlices") or 0.0


def pixel_spacing(header: Dataset, frame: int) -> tuple[float, ...]:
    """The Pixel Spacing of a frame, or nothing."""
    for holder in (functional_group(header, frame, "PixelMeasuresSequence"), header):
        spacing = numbers_in(holder, "PixelSpacing", 2)
        if spacing is not None and (spacing > 0).all():
            return tuple(spacing.tolist())
    return ()


def _offsets(header: Dataset) -> np.ndarray | None:
    """How far each frame lies from the first, in a file that does not place its frames one by one."""
    count = frame_count(header)
    if count == 1:
        return np.zeros(1)
    for keyword in _OFFSET_VECTORS:
        offsets = numbers_in(header, keyword, count)
        if offsets is not None:
            return np.asarray(offsets - offsets[0])
    # Cines carry a left-over slice spacing, but then they are timed or have no pixel size.
    has_pixel_size = pixel_spacing(header, 0) or header.get("SequenceOfUltrasoundRegions")
    if stated_step(header) and has_pixel_size and not _is_timed(header):
        return stated_step(header) * np.arange(count)
    return None


def _pose(header: Dataset, frame: int, offsets: np.ndarray | None) -> tuple[np.ndarray | None, np.ndarray, bool]:
    """A frame's position and orientation, and whether they are in the patient's space."""
    position = numbers_in(functional_group(header, frame, "PlanePositionSequence"), "ImagePositionPatient", 3)
    orientation = _orientation(functional_group(header, frame, "PlaneOrientationSequence"), "ImageOrientationPatient")
    if position is not None and orientation is not None:
        return position, orientation, True

    in_volume = numbers_in(functional_group(header, frame, "PlanePositionVolumeSequence"), "ImagePositionVolume", 3)
    if in_volume is not None or position is not None:
        turned = functional_group(header, frame, "PlaneOrientationVolumeSequence")
        orientation = _orientation(turned, "ImageOrientationVolume")
        position = position if in_volume is None else in_volume
        return position, (UPRIGHT if orientation is None else orientation), False

    first = numbers_in(header, "ImagePositionPatient", 3)
    orientation = _orientation(header, "ImageOrientationPatient")
    is_in_patient = first is not None and orientation is not None
    orientation = UPRIGHT if orientation is None else orientation
    location = number_in(header, "SliceLocation")
    if first is None and location is not None:
        first = location * normal_of(orientation)
    if offsets is None or (first is None and len(offsets) == 1):
        return None, orientation, False
    return (0 if first is None else first) + offsets[frame] * normal_of(orientation), orientation, is_in_patient


def _time(header: Dataset, frame: int) -> float:
    """A number that orders the frames of one place in time; 0 if there is none."""
    candidates = (
        number_in(functional_group(header, frame, "TemporalPositionSequence"), "TemporalPositionTimeOffset"),
        number_in(functional_group(header, frame, "FrameContentSequence"), "TemporalPositionIndex"),
        number_in(header, "TemporalPositionIdentifier"),
        number_in(header, "TriggerTime"),
    )
    return next((time for time in candidates if time is not None), 0.0)


def planes_of(instances: Sequence[Instance]) -> list[Plane]:
    """Every frame of these files, as they are stored."""
    planes = []
    for instance in instances:
        header = instance.header
        offsets = _offsets(header)
        for frame in range(frame_count(header)):
            position, orientation, is_in_patient = _pose(header, frame, offsets)
            data_type = str(functional_group(header, frame, "ImageDataTypeSequence").get("DataType") or "")
            spacing = pixel_spacing(header, frame)
            time = _time(header, frame)
            planes.append(Plane(instance, frame, position, orientation, is_in_patient, spacing, time, data_type))
    return planes
