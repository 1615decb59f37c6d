"""What each colour means, in pictures, in reports and in Slicer. Green only ever means "clear".

Slicer imports this file at start-up, so it needs the standard library only.
"""

from typing import NamedTuple

from sonocut.headline import Severity

_FULL = 255


class Colour(NamedTuple):
    """Red, green and blue, each from 0 to 255."""

    red: int
    green: int
    blue: int

    @property
    def hex(self) -> str:
        """As pages and Qt write it.

        >>> Colour(255, 0, 16).hex
        '#ff0010'
        """
        return f"#{self.red:02x}{self.green:02x}{self.blue:02x}"

    @property
    def fractions(self) -> tuple[float, float, float]:
        """As VTK takes it: each from 0 to 1."""
        return self.red / _FULL, self.green / _FULL, self.blue / _FULL


OUTLINE = Colour(255, 221, 51)
DIAMETER = Colour(77, 217, 255)
SKIN = Colour(245, 213, 185)
AVOID = Colour(186, 140, 255)
TREATMENT = Colour(110, 150, 255)
NON_PERFUSED = Colour(255, 130, 210)
INSIDE_POINT = Colour(255, 255, 255)
OUTSIDE_POINT = Colour(255, 70, 200)

CLEAR = Colour(70, 225, 110)
UNCHECKED = Colour(255, 150, 40)
BLOCKED = Colour(255, 70, 70)

OF_SEVERITY = {
    Severity.PLAIN: Colour(190, 190, 190),
    Severity.CLEAR: CLEAR,
    Severity.ADVICE: Colour(90, 165, 255),
    Severity.UNCHECKED: UNCHECKED,
    Severity.NEEDS_REVIEW: UNCHECKED,
    Severity.BLOCKED: BLOCKED,
}
"""All are light enough to show on a scan, and to carry black text."""
