"""What a HIFU plan says."""

import functools
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from sonocut.headline import Headline, Severity
from sonocut.measurement.space import Beam
from sonocut.plan.cone import Cone
from sonocut.plan.protocol import Protocol
from sonocut.plan.sight import Sight
from sonocut.plan.spots import Size
from sonocut.plan.status import PathStatus
from sonocut.plan.tilt import TiltProposal
from sonocut.text import Row, counted, listed

CLOSE_BEHIND_MM = 30
"""In one series, a third of the patients with a fibroid this near the sacrum had an injury to it."""


class DepthFrom(StrEnum):
    """Where a spot's depth is counted from."""

    SKIN = "the skin"
    NEAR_EDGE = "the fibroid's near edge"
    """While the skin is not marked."""


@dataclass(frozen=True, eq=False)
class Geometry:
    """What it takes to draw a plan."""

    beam: Beam
    radii: Size
    steps: np.ndarray
    sight: Sight
    """Its `top` is where the beam is drawn from."""


@dataclass(frozen=True, eq=False)
class HifuPlan:
    """What to ablate. Positions are fractional indices of the mask."""

    treatment: np.ndarray
    """The region that keeps the margins."""
    spots: np.ndarray
    """The centres of the spots whose beam is free, the deepest layer first."""
    layers: np.ndarray
    """Each spot's layer, counted from 1."""
    depths_mm: np.ndarray
    """Each spot's depth along the beam."""
    depth_from: DepthFrom
    blocked: dict[str, np.ndarray]
    """The spots that are left out, by what is in their beam. One can be behind several things."""
    status: PathStatus
    """Of the beams to `spots`. It is blocked only if no spot is left."""
    unchecked: tuple[str, ...]
    """The structures that should count, but are not marked where the plan lies."""
    behind_mm: dict[str, float]
    """From the nearest spot to each structure that lies beyond the focus."""
    proposed_tilt: TiltProposal | None
    coverage: float
    """The share of the treatment region that lies in a spot."""
    treated_share: float
    """The share of the fibroid that the treatment region keeps."""
    treated_ml: float | None
    """What lies in a spot, in a volume."""
    treated_mm2: float | None
    """The same on a frame."""
    near_edge_depth_mm: float | None
    protocol: Protocol
    geometry: Geometry = field(repr=False)

    @property
    def share_of_fibroid(self) -> float:
        """The share of the whole fibroid that lies in a spot."""
        return self.coverage * self.treated_share

    @property
    def beam(self) -> Beam:
        """The treating beam, with its tilt."""
        return self.geometry.beam

    @property
    def layer_count(self) -> int:
        """How many layers hold a spot."""
        return int(self.layers.max(initial=0))

    def layer(self, number: int) -> np.ndarray:
        """The spots of one layer; 1 is the deepest."""
        return np.asarray(self.spots[self.layers == number])

    def layer_depth_mm(self, number: int) -> float:
        """The mean depth of one layer's spots."""
        return float(self.depths_mm[self.layers == number].mean())

    @property
    def blocked_spots(self) -> np.ndarray:
        """Each spot that is left out, once."""
        return np.unique(np.vstack([self.spots[:0], *self.blocked.values()]), axis=0)

    @property
    def blocked_count(self) -> int:
        """How many spots are left out."""
        return len(self.blocked_spots)

    @property
    def spot_axes(self) -> np.ndarray:
        """A spot's half-axes as rows, in indices. The last runs along the beam."""
        radii = self.geometry.radii.on_axes(self.treatment.ndim)
        return np.asarray(radii[:, None] * self.beam.axes / self.geometry.steps)

    def cone(self, spots: np.ndarray) -> np.ndarray:
        """The outline of the beams to one spot or one layer: a ring at the foci, then a ring at the skin.

        A ring has two points on a frame, and more in a volume. For a layer it is the envelope, within which a
        structure can lie between the beams; so show a free path by the cone of each spot.
        """
        geometry = self.geometry
        places = np.atleast_2d(spots) * geometry.steps
        height = float(geometry.sight.top.depth_along(places, self.beam).mean())
        return np.asarray(Cone(self.beam, geometry.radii.across).rings(places, height) / geometry.steps)

    @functools.cached_property
    def leaves_image(self) -> bool:
        """Whether the beams pass through tissue that the image, or its scanned area, does not show."""
        if not len(self.spots):
            return False
        # The layers' outlines hold every beam. The whole plan's is wider for the shallow spots, which is the safe side.
        layers = [self.layer(number) for number in range(1, self.layer_count + 1)]
        return not all(self.geometry.sight.shows(*self.cone(spots)) for spots in (self.spots, *layers))

    @property
    def status_text(self) -> str:
        """The status, with its reason."""
        if self.status is PathStatus.BLOCKED:
            return f"{self.status} by {listed(self.blocked)}"
        if self.unchecked:
            return f"{self.status}: {listed(self.unchecked)} not marked here"
        if self.status is PathStatus.UNCHECKED:
            return f"{self.status}: nothing to avoid is marked"
        if self.status is PathStatus.CONE_UNCHECKED:
            return f"{self.status}: only the straight column above each spot"
        if self.blocked:
            return f"{self.status} for the {counted(len(self.spots), 'spot')} kept"
        return str(self.status)

    @property
    def headline(self) -> Headline:
        """How many spots there are, and whether their beams are free."""
        if self.blocked:
            total = counted(len(self.spots) + self.blocked_count, "spot")
            rest = f"; the rest: {self.status}" if len(self.spots) else ""
            return Headline(
                f"{self.blocked_count} of {total} blocked by {listed(self.blocked)}{rest}", Severity.BLOCKED
            )
        if not len(self.spots):
            return Headline("No spot of this size fits in the treatment region", Severity.UNCHECKED)
        return Headline(f"{counted(len(self.spots), 'spot')}; beam path {self.status_text}", self.status.severity)

    @property
    def notes(self) -> tuple[str, ...]:
        """What the figures do not say, as sentences."""
        notes = []
        if self.unchecked:
            notes.append(f"The beam's path is not checked against {listed(self.unchecked)}: not marked here.")
        elif self.status is PathStatus.UNCHECKED:
            notes.append("The beam's path is unchecked until the bowel, bone or scar near it is marked.")
        if self.beam.half_angle_deg is None:
            notes.append(
                "Without the transducer's aperture and focal length, the beam is taken as the straight column above "
                "each spot. The real cone is wider."
            )
        if self.treatment.ndim == 2:
            notes.append("The plan covers this one plane. What lies beside the plane is not checked.")
        if self.treatment.ndim == 2 and self.protocol.side_tilt_deg:
            notes.append("The side tilt would lean the beam out of this plane, so the plan is made without it.")
        if self.leaves_image and self.status is not PathStatus.CONE_OUTSIDE_IMAGE:
            notes.append("Part of the beam passes outside the image or the scan, where nothing can be checked.")
        for name, distance in self.behind_mm.items():
            if distance < CLOSE_BEHIND_MM:
                notes.append(f"The beam goes on past the focus, and {name} lies only {distance:.1f} mm behind it.")
        return tuple(notes)

    def rows(self) -> list[Row]:
        """Label, value and unit of each figure, and then the protocol."""
        return [*self.result_rows(), *self.protocol_rows()]

    def result_rows(self) -> list[Row]:
        """What the plan achieves."""
        rows: list[Row] = [("Beam path", self.status_text, "")]
        rows += [(f"Beam path against {name}", "not checked", "") for name in self.unchecked]
        rows += [("Focal spots", len(self.spots), ""), ("Layers", self.layer_count, "")]
        rows += [(f"Spots blocked by {name}", len(spots), "") for name, spots in self.blocked.items()]
        if self.blocked:
            rows.append(("Proposed tilt", self.proposed_tilt.text if self.proposed_tilt else "none frees more", ""))
        rows += [(f"Behind the focus: {name}", distance, "mm") for name, distance in self.behind_mm.items()]
        if self.treated_ml is None:
            rows.append(("Treated area", self.treated_mm2, "mm²"))
        else:
            rows.append(("Treated volume", self.treated_ml, "ml"))
        rows.append(("Treated, of the whole fibroid", 100 * self.share_of_fibroid, "%"))
        rows.append(("Treatment region, of the fibroid", 100 * self.treated_share, "%"))
        rows.append(("Treatment region covered", 100 * self.coverage, "%"))
        rows.append(("Skin to near edge", self.near_edge_depth_mm, "mm"))
        return rows

    def protocol_rows(self) -> list[Row]:
        """What the plan was made with."""
        if self.beam.half_angle_deg is None:
            return [*self.protocol.rows(), ("Beam", "straight column; no transducer size", "")]
        return [*self.protocol.rows(), ("Half-angle of the cone", self.beam.half_angle_deg, "°")]
