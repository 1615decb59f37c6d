"""One nodule or fibroid."""

import math
import uuid
from dataclasses import dataclass, field

from sonocut.errors import SonoCutError
from sonocut.kinds import Organ
from sonocut.model.view import View
from sonocut.plan.features import Worksheet
from sonocut.plan.protocol import Protocol

_UUID_ROOT = "2.25."
"""DICOM's prefix for an identifier made from a UUID."""


def new_tracking_id() -> str:
    """A DICOM identifier that says nothing of the patient."""
    return f"{_UUID_ROOT}{uuid.uuid4().int}"


@dataclass(frozen=True)
class KnownSize:
    """A fibroid's size from an earlier examination, in the plane of the image."""

    diameters_mm: tuple[float, ...] = ()
    """One or two."""
    area: float | None = None
    """In place of the diameters: mm², or pixels while the image is uncalibrated."""

    def expected_area(self, is_calibrated: bool) -> float | None:
        """The area to expect, in the unit of `area`."""
        if not self.diameters_mm:
            return self.area
        if not is_calibrated:
            raise SonoCutError("A known size in mm needs a calibrated image. Calibrate it, or give the area in pixels.")
        if len(self.diameters_mm) > 2 or not all(0 < size < math.inf for size in self.diameters_mm):
            raise SonoCutError("The known size is one or two diameters above 0 mm, in the plane of the image.")
        return math.pi / 4 * self.diameters_mm[0] * self.diameters_mm[-1]


@dataclass(frozen=True, eq=False)
class Lesion:
    """What is entered for one lesion, and its views."""

    name: str
    organ: Organ
    views: tuple[View, ...]
    location: str = ""
    worksheet: Worksheet = field(default_factory=Worksheet)
    known_size: KnownSize = field(default_factory=KnownSize)
    wants_biopsy: bool = False
    """Whether to plan a biopsy. A view with a needle entry gets a plan in any case."""
    protocol: Protocol | None = None
    """The device's protocol, if HIFU is to be planned."""
    tracking_id: str = field(default_factory=new_tracking_id)
    """The same in every exam of this lesion."""
    earlier: "Lesion | None" = None
    """This lesion in the earlier exam, for a follow-up."""
