"""A named mask on a scan, as files of masks hold it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from sonocut.errors import SonoCutError
from sonocut.kinds import Organ, Role
from sonocut.organs import ORGANS
from sonocut.terms import STRUCTURE_TERMS, TERMS, Term

FRAME_TAG = "SonoCut.CineFrame"
"""The tag of a segment that holds an outline on one frame of a sequence: that frame, counted from 0."""
NAME_TAG = "SonoCut.CineSegment"
"""The tag that such segments share if they are one lesion: its name, percent-encoded."""
SPACING_TAG = "SonoCut.TrueSpacing"
"""The tag with the true mm a pixel along X, Y and, in a volume, Z."""


@dataclass(frozen=True, eq=False)
class Segment:
    """One lesion or structure."""

    name: str
    """Empty if its file has one segment and gives it no name."""
    masks: Mapping[int | None, np.ndarray]
    """Its mask on each frame where it has one, or under None its mask in the volume."""
    term: Term | None = None
    """What it is coded as."""
    spacing: tuple[float, ...] | None = None
    """The true scale where it lies, along the axes of its masks."""

    @property
    def mask(self) -> np.ndarray:
        """Its only mask; on a cine, its largest."""
        masks = list(self.masks.values())
        return masks[0] if len(masks) == 1 else max(masks, key=np.count_nonzero)

    def by_slice(self, shape: tuple[int, ...]) -> dict[int, np.ndarray]:
        """Its masks that are not empty, by frame or slice of a scan of this shape."""
        slices: dict[int, np.ndarray] = {}
        for frame, mask in self.masks.items():
            fits = mask.shape == shape if frame is None else mask.shape == shape[1:] and 0 <= frame < shape[0]
            if not fits:
                raise SonoCutError(f"The outline of {self.name} is not on the grid of its image.")
            slices |= dict(enumerate(mask)) if frame is None else {frame: mask}
        return {index: np.asarray(mask, bool) for index, mask in slices.items() if mask.any()}

    @property
    def role(self) -> Role | None:
        """Its role, if its code gives it one."""
        codes = {STRUCTURE_TERMS[role].type: role for role in (Role.TRACHEA, Role.VESSEL)}
        return None if self.term is None else codes.get(self.term.type)

    @property
    def organ(self) -> Organ | None:
        """The kind of lesion that it is coded as, if any."""
        return next((organ for organ, traits in ORGANS.items() if traits.term == self.term), None)


@dataclass(frozen=True, eq=False)
class Piece:
    """A segment as a file's reader has placed it, before it is known which frames the caller wants."""

    segment: Segment
    """What the file says of it; it has no masks yet."""
    stack: np.ndarray
    """Its masks on frames or slices of the scan that follow each other."""
    first_frame: int | None
    """Which frame the first is on. None for one mask that belongs to whichever frame is meant."""
    share_outside: float = 0.0
    is_part: bool = False
    """Together with the other parts of its name, it is one segment on several frames."""


def term_of(type_code: str, region_code: str) -> Term | None:
    """The kind of segment that has these SNOMED CT codes. The region may be empty."""
    of_type = [term for term in TERMS.values() if term.type.value == type_code]
    for wanted in (region_code, ""):
        for term in of_type:
            if (term.region.value if term.region else "") == wanted:
                return term
    return of_type[0] if of_type and not region_code else None
