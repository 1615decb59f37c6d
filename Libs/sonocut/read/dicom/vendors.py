"""What vendors say of their 3D files in private tags."""

from dataclasses import dataclass

import numpy as np
from pydicom import Dataset

from sonocut.read.dicom.header import number_in

MM_PER_CM = 10
_PRIVATE_3D_CREATORS = (
    "KRETZ_US",
    "Philips3D",
    "PMTF INFORMATION DATA",
    "Philips US Imaging DD 033",
    "GEMS_Ultrasound_MovieGroup",
)
_PHILIPS_GROUP, _PHILIPS_SLICES, _PHILIPS_STEP = 0x3001, 0x01, 0x03
_PHILIPS_CREATORS = ("Philips3D",)
_BREAST_GROUP, _BREAST_PROBE_RADIUS, _BREAST_TRACK_RADIUS = 0x0021, 0x40, 0x41
_BREAST_CREATORS = ("U-Systems", "General Electric Company 01")


@dataclass(frozen=True)
class Cartesian:
    """A Philips Cartesian export. Each of its DICOM frames is a whole volume."""

    slices: int
    spacing: tuple[float, ...]
    """Millimetres between slices, rows and columns; 0 where it is not stated."""


@dataclass(frozen=True)
class BreastSweep:
    """The geometry of an automated breast volume. A radius of 0 means straight."""

    probe_radius_mm: float
    track_radius_mm: float


def has_private_3d(header: Dataset) -> bool:
    """Whether private tags may hold a volume, of which the pixels are only a preview."""
    tags = header.keys()  # going through the dataset itself would parse every value
    creators = [str(header[tag].value) for tag in tags if tag.is_private_creator]
    return any(creator.startswith(_PRIVATE_3D_CREATORS) for creator in creators)


def _private_number(header: Dataset, group: int, creators: tuple[str, ...], element: int, stored: str) -> float | None:
    """A private value. In a file with implicit types it comes as bytes, which `stored` explains."""
    for creator in set(creators) & set(header.private_creators(group)):
        block = header.private_block(group, creator)
        value = block[element].value if element in block else None
        if isinstance(value, bytes):
            value = value.strip(b" \0") if stored == "text" else np.frombuffer(value, stored)[0]
        if value is not None and value != b"":
            return float(value)
    return None


def philips_cartesian(header: Dataset) -> Cartesian | None:
    """The slices of a Philips Cartesian export, if the file is one."""
    slices = _private_number(header, _PHILIPS_GROUP, _PHILIPS_CREATORS, _PHILIPS_SLICES, "<u4")
    if not slices or slices < 2:
        return None
    step_cm = _private_number(header, _PHILIPS_GROUP, _PHILIPS_CREATORS, _PHILIPS_STEP, "<f8")
    steps_cm = (step_cm, number_in(header, "PhysicalDeltaY"), number_in(header, "PhysicalDeltaX"))
    return Cartesian(int(slices), tuple(MM_PER_CM * abs(step or 0) for step in steps_cm))


def breast_sweep(header: Dataset) -> BreastSweep | None:
    """The curvature of GE's Invenia, whose columns are the lines of a concave probe, if the file is from one."""
    probe, track = (
        _private_number(header, _BREAST_GROUP, _BREAST_CREATORS, element, "text")
        for element in (_BREAST_PROBE_RADIUS, _BREAST_TRACK_RADIUS)
    )
    return None if probe is None else BreastSweep(probe, track or 0.0)
