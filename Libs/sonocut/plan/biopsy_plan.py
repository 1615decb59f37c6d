"""What a biopsy plan says."""

from dataclasses import dataclass

import numpy as np

from sonocut.headline import Headline, Severity
from sonocut.plan.status import PathStatus
from sonocut.text import Row, listed

NO_PATH = Headline("Path: mark the skin or an entry point", Severity.UNCHECKED)


@dataclass(frozen=True, eq=False)
class NeedlePath:
    """A straight path from `entry` to the target. Lengths and the angle are None when uncalibrated."""

    entry: np.ndarray
    status: PathStatus
    crosses: tuple[str, ...]
    length_mm: float | None
    angle_deg: float | None
    """To the skin, or to the level across the beam when no skin is marked; 90 is straight in."""
    clearances_mm: dict[str, float | None]
    unchecked: tuple[str, ...] = ()
    """The structures that should count, but are not marked where the path lies."""

    @property
    def can_be_taken(self) -> bool:
        """Whether nothing that is known rules it out. That does not make it clear."""
        return self.status.severity is not Severity.BLOCKED

    @property
    def status_text(self) -> str:
        """The status, with the structures that it is about."""
        if self.status is PathStatus.BLOCKED:
            return f"{self.status} by {listed(self.crosses)}"
        if self.status is PathStatus.UNCHECKED:
            return f"{self.status}: {listed(self.unchecked)} not marked here"
        return str(self.status)

    def rows(self, name: str = "Path") -> list[Row]:
        """Label, value and unit of each figure."""
        rows: list[Row] = [
            (name, self.status_text, ""),
            (f"{name} length", self.length_mm, "mm"),
            (f"{name} angle", self.angle_deg, "°"),
        ]
        rows += [(f"{name} clearance from {structure}", gap, "mm") for structure, gap in self.clearances_mm.items()]
        rows += [(f"{name} against {structure}", "not checked", "") for structure in self.unchecked]
        return rows


@dataclass(frozen=True, eq=False)
class BiopsyPlan:
    """A target, and the way to it. Depths are None until the skin is marked."""

    target: np.ndarray
    in_solid_part: bool | None
    """None without the image, or where Doppler colour hides the nodule."""
    clearance_mm: float | None
    """From the target to the nodule's edge."""
    target_depth_mm: float | None
    near_edge_depth_mm: float | None
    path: NeedlePath | None
    """From the given entry, or a proposed one on the skin; None with neither."""
    alternative: NeedlePath | None
    """A path that can be taken, when `path` cannot and there is one."""

    @property
    def headline(self) -> Headline:
        """Whether the path is clear."""
        if self.path is None:
            return NO_PATH
        return Headline(f"Path: {self.path.status_text}", self.path.status.severity)

    @property
    def notes(self) -> tuple[str, ...]:
        """What the figures do not say, as sentences."""
        notes = []
        if self.in_solid_part is False:
            notes.append("No solid part was found, so the target is the middle of the nodule.")
        if self.path is not None and self.path.unchecked:
            notes.append(f"The path is not checked against {listed(self.path.unchecked)}: not marked here.")
        return tuple(notes)

    def rows(self) -> list[Row]:
        """Label, value and unit of each figure."""
        rows: list[Row] = [
            ("Target clearance from the edge", self.clearance_mm, "mm"),
            ("Target depth below the skin", self.target_depth_mm, "mm"),
            ("Skin to near edge", self.near_edge_depth_mm, "mm"),
        ]
        if self.in_solid_part is False:
            rows.append(("Target", "no solid part found", ""))
        if self.path is None:
            return [*rows, ("Path", "mark the skin or an entry point", "")]
        rows += self.path.rows("Path")
        if self.alternative is not None:
            rows += self.alternative.rows("Proposed path")
        elif not self.path.can_be_taken:
            rows.append(("Proposed path", "none is free", ""))
        return rows
