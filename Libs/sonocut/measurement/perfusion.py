"""After treatment: how much of a fibroid takes up no contrast."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sonocut.crop.checks import checked_mask
from sonocut.headline import Headline, Severity
from sonocut.measurement import Measurements, measure
from sonocut.measurement.inputs import on_grid
from sonocut.text import Row, reaches, whole_percent

SUFFICIENT_SHARE = 0.8
"""Of the fibroid's volume."""

_NOTABLE_OUTSIDE = 0.1
_NEARLY_ALL = 0.95
"""On a contrast frame, a fibroid's outline can miss its bright rim and hold only the dark core. That gives this."""


@dataclass(frozen=True)
class NonPerfused:
    """On one view. Only what lies within the fibroid's outline counts."""

    share: float
    """Of the fibroid's volume, or on a frame of its area."""
    is_volume: bool
    sizes: Measurements | None
    """None if there is no such part."""
    outside_share: float
    """Of the second outline, how much lies outside the fibroid."""

    @property
    def notes(self) -> tuple[str, ...]:
        """What the figures do not say, as sentences."""
        if self.outside_share < _NOTABLE_OUTSIDE:
            return ()
        return (f"Of the non-perfused outline, {self.outside_share:.0%} lies outside the fibroid and is not counted.",)

    def rows(self) -> list[Row]:
        """Label, value and unit of each figure."""
        rows: list[Row] = []
        if self.sizes is not None and self.sizes.volume_ml is not None:
            rows.append(("Non-perfused volume", self.sizes.volume_ml, "ml"))
        if self.sizes is not None and self.sizes.area_mm2 is not None:
            rows.append(("Non-perfused area", self.sizes.area_mm2, "mm²"))
        whole = "volume" if self.is_volume else "area"
        return [*rows, (f"Non-perfused, of the fibroid's {whole}", 100 * self.share, "%")]


def measure_non_perfused(
    mask: ArrayLike, non_perfused: ArrayLike, spacing: ArrayLike | None, *, beam: ArrayLike | None = None
) -> NonPerfused:
    """Compare the outline of the part that takes up no contrast with the fibroid's, on the same grid."""
    fibroid = checked_mask(mask)
    outline = on_grid(non_perfused, fibroid.shape, "the non-perfused part")
    within = fibroid & outline
    count, outlined_count = int(np.count_nonzero(within)), int(np.count_nonzero(outline))
    return NonPerfused(
        share=count / int(np.count_nonzero(fibroid)),
        is_volume=fibroid.ndim == 3 and 1 not in fibroid.shape,
        sizes=measure(within, spacing, beam=beam) if count else None,
        outside_share=1 - count / outlined_count if outlined_count else 0.0,
    )


def share_from_planes(planes: list[tuple[NonPerfused, Measurements]]) -> float:
    """The share of the volume, from the part's and the fibroid's sizes on two planes at right angles.

    Both planes' areas hold the height, so their product counts it twice. For ellipsoids, taking it out once gives the
    ratio of the volumes. Unlike diameters, areas do not count the tissue between the patches of a patchy result.
    """
    area_shares = [part.share for part, _ in planes]
    height_shares = [
        part.sizes.height_px / fibroid.height_px
        for part, fibroid in planes
        if part.sizes is not None and part.sizes.height_px and fibroid.height_px
    ]
    if not height_shares:
        return 0.0
    return min(float(np.prod(area_shares) / np.mean(height_shares)), *area_shares)


def result_headline(volume_share: float) -> Headline:
    """Whether the treatment was sufficient."""
    result = f"Non-perfused {whole_percent(volume_share, SUFFICIENT_SHARE)}% of the volume"
    if volume_share >= _NEARLY_ALL:
        return Headline(f"{result}: check that the outline holds the fibroid's rim", Severity.UNCHECKED)
    if reaches(volume_share, SUFFICIENT_SHARE):
        return Headline(f"{result}: sufficient")
    return Headline(f"{result}: below {SUFFICIENT_SHARE:.0%}", Severity.ADVICE)
