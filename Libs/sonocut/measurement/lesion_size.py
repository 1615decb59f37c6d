"""A lesion's three diameters and its volume, from all of its views."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from sonocut.kinds import Plane
from sonocut.measurement import MM3_PER_ML, Measurements


class DiameterKind(StrEnum):
    """Where a diameter was measured. Diameters of one kind can be compared between exams."""

    TRANSVERSE = "transverse, longest"
    TRANSVERSE_PERPENDICULAR = "transverse, at right angles"
    LENGTHWISE = "sagittal, lengthwise"
    SAGITTAL_PERPENDICULAR = "sagittal, at right angles"
    LARGEST = "largest"
    """In a volume, or on a frame whose plane is not stated; as are the next two."""
    PERPENDICULAR = "perpendicular"
    THIRD = "third"

    @property
    def plane(self) -> Plane | None:
        """The plane that it belongs to, if any."""
        return next((plane for plane, kinds in _KINDS.items() if self in kinds), None)


_KINDS = {
    Plane.TRANSVERSE: (DiameterKind.TRANSVERSE, DiameterKind.TRANSVERSE_PERPENDICULAR),
    Plane.SAGITTAL: (DiameterKind.LENGTHWISE, DiameterKind.SAGITTAL_PERPENDICULAR),
    None: (DiameterKind.LARGEST, DiameterKind.PERPENDICULAR, DiameterKind.THIRD),
}


@dataclass(frozen=True)
class Diameter:
    """One of a lesion's diameters."""

    kind: DiameterKind
    mm: float


@dataclass(frozen=True)
class LesionSize:
    """All is empty or None while no view is calibrated."""

    diameters: tuple[Diameter, ...] = ()
    """Three from a volume or from both planes; otherwise two."""
    volume_ml: float | None = None
    largest_mm: float | None = None
    """The largest diameter in any view."""
    is_from_voxels: bool = False
    """The volume is counted in a 3D outline, and not that of an ellipsoid with these diameters."""


@dataclass(frozen=True)
class MeasuredView:
    """As much of a view as its size needs."""

    plane: Plane | None
    sizes: Measurements

    def diameters(self) -> tuple[Diameter, ...]:
        """Its own, each with its kind."""
        lengths = self.sizes.diameters_mm
        plane = self.plane if self.sizes.volume_ml is None else None
        is_tall = (self.sizes.height_mm or 0) > (self.sizes.width_mm or 0)
        if plane is Plane.SAGITTAL and is_tall:
            # The longest chord then runs down the beam, which the transverse view has already measured.
            lengths = lengths[::-1]
        return tuple(Diameter(kind, mm) for kind, mm in zip(_KINDS[plane], lengths, strict=False))


def _largest(views: Sequence[MeasuredView]) -> MeasuredView | None:
    return max(views, key=lambda view: view.sizes.max_diameter_mm or 0, default=None)


def largest_in(plane: Plane, views: Sequence[MeasuredView]) -> MeasuredView | None:
    """Of the calibrated views that are said to lie in a plane, the one that shows most of the lesion."""
    return _largest([view for view in views if view.plane is plane and view.sizes.diameters_mm])


def lesion_size(views: Sequence[MeasuredView]) -> LesionSize:
    """From a volume if there is one; else from a transverse and a sagittal view; else from the largest view."""
    largest = _largest([view for view in views if view.sizes.diameters_mm])
    if largest is None:
        return LesionSize()
    largest_mm = largest.sizes.max_diameter_mm
    volume = _largest([view for view in views if view.sizes.volume_ml is not None])
    if volume is not None:
        return LesionSize(volume.diameters(), volume.sizes.volume_ml, largest_mm, is_from_voxels=True)
    transverse, sagittal = largest_in(Plane.TRANSVERSE, views), largest_in(Plane.SAGITTAL, views)
    if transverse is None or sagittal is None:
        return LesionSize(largest.diameters(), None, largest_mm)
    diameters = (*transverse.diameters(), sagittal.diameters()[0])
    ellipsoid_mm3 = math.pi / 6 * math.prod(diameter.mm for diameter in diameters)
    return LesionSize(diameters, ellipsoid_mm3 / MM3_PER_ML, largest_mm)
