"""A HIFU device's protocol.

Slicer imports this file at start-up, so it needs the standard library only.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Protocol:
    """Lengths are in mm. They belong to the device, so none has a default: None is not entered."""

    name: str = ""
    margin_mm: float | None = None
    avoid_mm: float | None = None
    spot_across_mm: float | None = None
    spot_along_mm: float | None = None
    spacing_across_mm: float | None = None
    spacing_along_mm: float | None = None
    aperture_mm: float | None = None
    focal_length_mm: float | None = None
