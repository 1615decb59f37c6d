"""What is known of a needle's path or a beam's.

Slicer imports this file at start-up, so it needs the standard library only.
"""

from enum import StrEnum

from sonocut.headline import Severity


class PathStatus(StrEnum):
    """Only `CLEAR` says that a path may be taken."""

    CLEAR = "clear"
    BLOCKED = "blocked"
    BELOW_SKIN = "starts below the skin"
    OUTSIDE_SCAN = "leaves the scanned area"
    UNCHECKED = "unchecked"
    """A structure to avoid is not marked where the plan lies; or, for HIFU, none is marked at all."""
    TRACHEA_NOT_MARKED = "trachea not marked"
    SKIN_NOT_MARKED = "skin not marked"
    NO_SPOT = "no spot fits"
    """The treatment region is too small for a spot, so there is no beam to check."""
    CONE_UNCHECKED = "cone unchecked"
    """The transducer's size is not known, so only the straight column above each spot was checked."""
    CONE_OUTSIDE_IMAGE = "cone partly outside the image"
    """Nothing can be marked there, so nothing is known of it."""

    @property
    def severity(self) -> Severity:
        """How to show it."""
        if self is PathStatus.CLEAR:
            return Severity.CLEAR
        if self in (PathStatus.BLOCKED, PathStatus.BELOW_SKIN, PathStatus.OUTSIDE_SCAN):
            return Severity.BLOCKED
        return Severity.UNCHECKED
