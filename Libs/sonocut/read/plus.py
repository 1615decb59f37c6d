"""The fields that the PLUS toolkit adds to a MetaImage or NRRD recording."""

from collections.abc import Mapping
from pathlib import Path

from sonocut.errors import SonoCutError

_SECOND_FRAME = "Seq_Frame0001_"
_TOWARDS_FAR = {"F": 1.0, "N": -1.0}
"""Each letter of an orientation says where an axis points: far, near, or to the marked or unmarked side."""
_SIDES = "MU"
_UNKNOWN_ORIENTATION = "XX"
_RADIO_FREQUENCY = "RF"


def _field(fields: Mapping[str, str], name: str) -> str:
    """A field's value. In an NRRD file its name may be written as separate words."""
    for key, value in fields.items():
        if key.replace(" ", "").lower() == name.lower():
            return value.strip().upper()
    return ""


def is_recording(fields: Mapping[str, str]) -> bool:
    """Whether the last axis lists frames. PLUS calls it a list in a reconstructed volume too, so that does not tell."""
    return any(key.startswith(_SECOND_FRAME) for key in fields)


def check_is_b_mode(path: Path, fields: Mapping[str, str]) -> None:
    """Refuse raw echo lines, which are neither brightness nor on a grid in space."""
    if _field(fields, "UltrasoundImageType").startswith(_RADIO_FREQUENCY):
        raise SonoCutError(
            f"The file {path} holds radio-frequency echo lines. Convert them to B-mode with PLUS's RfProcessor."
        )


def beam(path: Path, fields: Mapping[str, str]) -> tuple[float, ...] | None:
    """The beam's direction along (slice, row, col), if the recording states its orientation."""
    orientation = _field(fields, "UltrasoundImageOrientation")[:2]
    if orientation in ("", _UNKNOWN_ORIENTATION):
        return None
    along_x, along_y = orientation[0], orientation.ljust(2)[1]
    if along_x in _SIDES and along_y in _TOWARDS_FAR:
        return (0.0, _TOWARDS_FAR[along_y], 0.0)
    if along_y in _SIDES and along_x in _TOWARDS_FAR:
        return (0.0, 0.0, _TOWARDS_FAR[along_x])
    raise SonoCutError(f"The file {path} states the ultrasound image orientation {orientation}, which PLUS lacks.")
