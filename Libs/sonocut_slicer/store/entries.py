"""What is entered for a lesion, under the names that scripts know from the modules' parameter nodes."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sonocut.model.lesion import KnownSize
from sonocut.plan.features import Worksheet
from sonocut.plan.protocol import Protocol

FOCI_PARAMETERS = {
    "fociNone": "none",
    "fociCometTail": "large comet-tail",
    "fociMacro": "macrocalcification",
    "fociRim": "rim",
    "fociPunctate": "punctate",
}
_FEATURES = ("composition", "echogenicity", "margin", "shape")


@dataclass(frozen=True)
class _Length:
    """A field of the protocol as a parameter, which cannot hold None."""

    field: str
    notEntered: float = 0.0


_PROTOCOL_PARAMETERS = {
    "safetyMargin": _Length("margin_mm", -1.0),
    "avoidDistance": _Length("avoid_mm", -1.0),
    "spotWidth": _Length("spot_across_mm"),
    "spotLength": _Length("spot_along_mm"),
    "spotSpacingAcross": _Length("spacing_across_mm"),
    "spotSpacingAlong": _Length("spacing_along_mm"),
    "aperture": _Length("aperture_mm"),
    "focalLength": _Length("focal_length_mm"),
}


@dataclass(frozen=True)
class Entries:
    """The values of both modules. Each module has parameters for its own organ's only."""

    worksheet: Worksheet = dataclasses.field(default_factory=Worksheet)
    isTransverse: bool = False
    knownSize: KnownSize = dataclasses.field(default_factory=KnownSize)
    protocol: Protocol | None = None

    @classmethod
    def fromValues(cls, values: Mapping[str, Any], protocol: Protocol | None = None) -> "Entries":
        """From parameters by name. `protocol` gives the fields that have no parameter."""
        isTransverse = bool(values.get("transverse"))
        features = {name: values.get(name) or None for name in _FEATURES}
        if isTransverse:  # the shape is then measured
            features["shape"] = None
        foci = tuple(choice for name, choice in FOCI_PARAMETERS.items() if values.get(name))
        diameters = tuple(float(values[name]) for name in ("knownLength", "knownWidth") if values.get(name))
        knownSize = KnownSize(diameters, values.get("expectedArea") or None)
        return cls(Worksheet(**features, foci=foci), isTransverse, knownSize, _protocolFrom(values, protocol))

    def values(self) -> dict[str, Any]:
        """As parameters by name. Without a protocol, its parameters are left out."""
        length, width, *_ = (*self.knownSize.diameters_mm, 0.0, 0.0)
        values: dict[str, Any] = {name: str(getattr(self.worksheet, name) or "") for name in _FEATURES}
        values |= {name: choice in self.worksheet.foci for name, choice in FOCI_PARAMETERS.items()}
        values |= {"transverse": self.isTransverse, "knownLength": length, "knownWidth": width}
        values["expectedArea"] = float(self.knownSize.area or 0)
        for name, parameter in _PROTOCOL_PARAMETERS.items() if self.protocol else ():
            entered = getattr(self.protocol, parameter.field)
            values[name] = parameter.notEntered if entered is None else float(entered)
        return values


PARAMETER_NAMES = tuple(Entries(protocol=Protocol()).values())


def _protocolFrom(values: Mapping[str, Any], others: Protocol | None) -> Protocol | None:
    lengths: dict[str, Any] = {}
    for name, parameter in _PROTOCOL_PARAMETERS.items():
        value = values.get(name, parameter.notEntered)
        lengths[parameter.field] = None if value == parameter.notEntered else float(value)
    if all(length is None for length in lengths.values()):
        return None
    return dataclasses.replace(others or Protocol(), **lengths)
