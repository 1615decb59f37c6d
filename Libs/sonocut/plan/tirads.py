"""The ACR TI-RADS worksheet (Tessler et al. 2017). It adds up a clinician's choices; it is no diagnosis.

Slicer imports this file at start-up, so it needs the standard library only.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sonocut.errors import SonoCutError
from sonocut.write.text import Row

if TYPE_CHECKING:
    from sonocut.measurement import Measurements

POINTS = {
    "composition": {"cystic": 0, "spongiform": 0, "mixed": 1, "solid": 2, "cannot tell": 2},
    "echogenicity": {
        "anechoic": 0,
        "hyperechoic": 1,
        "isoechoic": 1,
        "hypoechoic": 2,
        "very hypoechoic": 3,
        "cannot tell": 1,
    },
    "shape": {"wider than tall": 0, "taller than wide": 3},
    "margin": {"smooth": 0, "ill-defined": 0, "lobulated": 2, "irregular": 2, "extrathyroidal extension": 3},
    "foci": {"none": 0, "large comet-tail": 0, "macrocalcification": 1, "rim": 2, "punctate": 3},
}
_LEAST_POINTS = {5: 7, 4: 4, 3: 3, 2: 2, 1: 0}
_BIOPSY_MM = {3: 25, 4: 15, 5: 10}
_FOLLOW_UP_MM = {3: 15, 4: 10, 5: 5}


@dataclass(frozen=True)
class Worksheet:
    """The clinician's choices for one nodule, as keys of `POINTS`. None is not chosen yet."""

    composition: str | None = None
    echogenicity: str | None = None
    margin: str | None = None
    foci: tuple[str, ...] = ()
    shape: str | None = None
    """Left out, it is measured on a transverse view."""


@dataclass(frozen=True)
class Tirads:
    """A worksheet. While anything is `missing`, the points, level and advice are None."""

    features: dict[str, str]
    missing: tuple[str, ...]
    points: int | None = None
    level: str | None = None
    advice: str | None = None
    """"biopsy", "follow up" or "no biopsy or follow-up"."""

    def rows(self) -> list[Row]:
        """Label, value and unit of each line."""
        chosen: list[Row] = [(f"TI-RADS {name}", value, "") for name, value in self.features.items()]
        if self.missing:
            return [*chosen, ("TI-RADS", f"missing: {', '.join(self.missing)}", "")]
        return [
            *chosen,
            ("TI-RADS points", self.points, ""),
            ("TI-RADS level", self.level, ""),
            ("Size-based advice", self.advice, ""),
        ]


def score_tirads(
    size: "Measurements",
    *,
    composition: str | None = None,
    echogenicity: str | None = None,
    margin: str | None = None,
    foci: Collection[str] | str = (),
    transverse: bool = False,
    shape: str | None = None,
) -> Tirads:
    """Fill in the worksheet with keys of `POINTS`. On a `transverse` image the shape comes from `size`."""
    if transverse:
        shape = None
        if size.height_mm is not None and size.width_mm is not None:
            shape = "taller than wide" if round(size.height_mm - size.width_mm, 1) > 0 else "wider than tall"
    single = {"composition": composition, "echogenicity": echogenicity, "shape": shape, "margin": margin}
    chosen = {name: [value] if value else [] for name, value in single.items()}
    chosen["foci"] = sorted({foci} - {""} if isinstance(foci, str) else set(foci))
    for name, values in chosen.items():
        for value in set(values) - POINTS[name].keys():
            raise SonoCutError(f"The TI-RADS {name} must be one of: {', '.join(POINTS[name])}; not {value!r}.")
    if "none" in chosen["foci"] and len(chosen["foci"]) > 1:
        raise SonoCutError("The echogenic foci cannot be both none and present.")
    features = {name: ", ".join(values) for name, values in chosen.items() if values}
    missing = [name for name in chosen if name not in features] + ["calibration"] * (size.max_diameter_mm is None)
    if missing or size.max_diameter_mm is None:
        return Tirads(features, tuple(missing))
    benign = composition in ("cystic", "spongiform")
    points = 0 if benign else sum(POINTS[name][value] for name, values in chosen.items() for value in values)
    level = next(level for level, least in _LEAST_POINTS.items() if points >= least)
    diameter, never = round(size.max_diameter_mm, 1), float("inf")  # as it is shown, so that the two agree
    if diameter >= _BIOPSY_MM.get(level, never):
        advice = "biopsy"
    else:
        advice = "follow up" if diameter >= _FOLLOW_UP_MM.get(level, never) else "no biopsy or follow-up"
    return Tirads(features, (), points, f"TR{level}", advice)
