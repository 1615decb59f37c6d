"""A HIFU device's protocol, and the file in which it is shared.

Slicer imports this file at start-up, so it needs the standard library only.
"""

import dataclasses
import json
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sonocut.atomic import together
from sonocut.errors import SonoCutError
from sonocut.plain import from_plain, to_plain
from sonocut.text import Row

FORMAT = 1
MIN_SIZE_MM = 0.01
MAX_LENGTH_MM = 1000
MAX_TILT_DEG = 60

_MAX_FILE_BYTES = 100_000
_TILTS = ("tilt_deg", "side_tilt_deg")


@dataclass(frozen=True)
class Quantity:
    """What one of a protocol's numbers is called, and what it may be."""

    label: str
    low: float
    high: float = MAX_LENGTH_MM
    unit: str = "mm"


def _entered(quantity: Quantity) -> Any:
    return field(default=None, metadata={"quantity": quantity})


@dataclass(frozen=True)
class Protocol:
    """The numbers belong to the device, so none has a default: None is not entered."""

    name: str = ""
    margin_mm: float | None = _entered(Quantity("Safety margin", 0))
    avoid_mm: float | None = _entered(Quantity("Distance from structures to avoid", 0))
    spot_across_mm: float | None = _entered(Quantity("Spot size across the beam", MIN_SIZE_MM))
    spot_along_mm: float | None = _entered(Quantity("Spot size along the beam", MIN_SIZE_MM))
    spacing_across_mm: float | None = _entered(Quantity("Spot spacing across the beam", MIN_SIZE_MM))
    spacing_along_mm: float | None = _entered(Quantity("Spot spacing along the beam", MIN_SIZE_MM))
    aperture_mm: float | None = _entered(Quantity("Aperture", MIN_SIZE_MM))
    focal_length_mm: float | None = _entered(Quantity("Focal length", MIN_SIZE_MM))
    max_tilt_deg: float | None = _entered(Quantity("Largest tilt", 0, MAX_TILT_DEG, "°"))
    """How far the device can lean. No greater tilt is proposed or planned."""
    tilt_deg: float | None = _entered(Quantity("Tilt", -MAX_TILT_DEG, MAX_TILT_DEG, "°"))
    """How far the beam leans from the image's own. Above 0 it heads towards the later columns."""
    side_tilt_deg: float | None = _entered(Quantity("Side tilt", -MAX_TILT_DEG, MAX_TILT_DEG, "°"))
    """In a volume: how far it leans along the remaining axis."""

    @property
    def half_angle_deg(self) -> float | None:
        """Of the transducer's cone, if its size is entered."""
        if self.aperture_mm is None or self.focal_length_mm is None:
            return None
        return math.degrees(math.asin(self.aperture_mm / (2 * self.focal_length_mm)))

    def check(self) -> None:
        """Refuse numbers that no device has. Those that are not entered yet pass."""
        for name, quantity in QUANTITIES.items():
            value = getattr(self, name)
            if value is not None and not quantity.low <= value <= quantity.high:
                raise SonoCutError(
                    f"The {quantity.label.lower()} must be from {quantity.low:g} to {quantity.high:g} "
                    f"{quantity.unit}, not {value:g}."
                )
        if self.aperture_mm is None and self.focal_length_mm is None:
            return
        if self.aperture_mm is None or self.focal_length_mm is None:
            raise SonoCutError("The transducer's cone needs both its aperture and its focal length.")
        if self.aperture_mm >= 2 * self.focal_length_mm:
            raise SonoCutError("The aperture must be less than twice the focal length.")

    def rows(self) -> list[Row]:
        """Label, value and unit of each number that is entered."""
        rows: list[Row] = [("Protocol", self.name, "")] if self.name else []
        for name, quantity in QUANTITIES.items():
            value = getattr(self, name)
            if value is not None:
                rows.append((quantity.label, float(value), quantity.unit))
        return rows


QUANTITIES: dict[str, Quantity] = {
    entry.name: entry.metadata["quantity"] for entry in dataclasses.fields(Protocol) if entry.metadata
}
"""By the name of each of a protocol's numbers."""


def write_protocol(path: Path | str, protocol: Protocol) -> None:
    """Save a protocol as JSON. The tilt is chosen for one patient, so it is left out."""
    protocol.check()
    values = {name: value for name, value in to_plain(protocol).items() if name not in _TILTS}
    text = json.dumps({"format": FORMAT, **values}, indent=2, ensure_ascii=False)
    with together() as scratch:
        scratch(Path(path)).write_text(text + "\n", "utf-8")


def _read_json(path: Path) -> Any:
    try:
        if path.stat().st_size > _MAX_FILE_BYTES:
            raise SonoCutError(f"The file {path} is too large to be a protocol.")
        return json.loads(path.read_bytes())
    except OSError as error:
        raise SonoCutError(f"The protocol {path} cannot be read: {error.strerror or error}.") from None
    except ValueError as error:
        raise SonoCutError(f"The protocol {path} is not a JSON file: {error}.") from None


def read_protocol(path: Path | str) -> Protocol:
    """Open a protocol's file. One without a name of its own is named after the file."""
    path = Path(path)
    values = _read_json(path)
    if not isinstance(values, dict) or not values.keys() & QUANTITIES.keys():
        raise SonoCutError(f"The file {path} holds no HIFU protocol.")
    if values.pop("format", FORMAT) != FORMAT:
        raise SonoCutError(f"The protocol {path} was saved by a newer SonoCut. Upgrade to open it.")
    for name, value in values.items():
        # A misspelt aperture would otherwise be dropped, and with it the cone.
        if name != "name" and name not in QUANTITIES:
            raise SonoCutError(f"The protocol {path} has an unknown entry, {name!r}. Known: {', '.join(QUANTITIES)}.")
        if name in QUANTITIES and value is not None and type(value) not in (int, float):
            raise SonoCutError(f"In the protocol {path}, {name} must be a number such as 4.5, not {value!r}.")
    protocol = from_plain(Protocol, {"name": path.stem, **values})
    protocol.check()
    return protocol
