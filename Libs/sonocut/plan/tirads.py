"""The ACR TI-RADS worksheet (Tessler et al. 2017). It adds up a clinician's choices; it is no diagnosis.

Slicer imports this file at start-up, so it needs the standard library only.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

from sonocut.errors import SonoCutError
from sonocut.headline import Headline, Severity
from sonocut.plan.features import POINTS, Choices, Composition, Feature, Shape, Worksheet, checked_choices
from sonocut.text import Row, listed

if TYPE_CHECKING:
    from sonocut.measurement import Measurements

MEASUREMENT_ERROR = 0.1
"""Of a diameter. Two readers differ by 7 to 20% on the largest one (Choi 2015; Lee 2018)."""

_ALWAYS_TR1 = (Composition.CYSTIC, Composition.SPONGIFORM)
_CALIBRATION = "calibration"


class Level(StrEnum):
    """How suspicious a nodule is."""

    TR1 = "TR1"
    TR2 = "TR2"
    TR3 = "TR3"
    TR4 = "TR4"
    TR5 = "TR5"


class Advice(StrEnum):
    """What the guideline advises for a nodule of this level and size."""

    NOTHING = "no biopsy or follow-up"
    FOLLOW_UP = "follow up"
    BIOPSY = "biopsy"


@dataclass(frozen=True)
class _Rule:
    """One level's row of the guideline. A nodule exactly at a threshold meets it."""

    level: Level
    least_points: int
    biopsy_mm: float = math.inf
    follow_up_mm: float = math.inf
    years: tuple[int, ...] = ()

    def advice(self, size_mm: float) -> Advice:
        if size_mm >= self.biopsy_mm:
            return Advice.BIOPSY
        return Advice.FOLLOW_UP if size_mm >= self.follow_up_mm else Advice.NOTHING

    def follow_up_years(self, size_mm: float) -> tuple[int, ...]:
        return self.years if self.advice(size_mm) is Advice.FOLLOW_UP else ()

    def advice_text(self, size_mm: float) -> str:
        return _advice_text(self.advice(size_mm), self.follow_up_years(size_mm))


_RULES = (
    _Rule(Level.TR5, 7, biopsy_mm=10, follow_up_mm=5, years=(1, 2, 3, 4, 5)),
    _Rule(Level.TR4, 4, biopsy_mm=15, follow_up_mm=10, years=(1, 2, 3, 5)),
    _Rule(Level.TR3, 3, biopsy_mm=25, follow_up_mm=15, years=(1, 3, 5)),
    _Rule(Level.TR2, 2),
    _Rule(Level.TR1, 0),
)


def _advice_text(advice: Advice, years: tuple[int, ...]) -> str:
    return f"{advice} after {listed(map(str, years))} years" if years else str(advice)


@dataclass(frozen=True)
class Tirads:
    """A scored worksheet. While anything is `missing`, the points, level and advice are None."""

    features: dict[str, str]
    missing: tuple[str, ...]
    points: int | None = None
    level: Level | None = None
    advice: Advice | None = None
    follow_up_years: tuple[int, ...] = ()
    """When to scan again, if that is the advice."""
    near_thresholds: tuple[str, ...] = ()
    """A sentence for each way in which the measurement's error could change the advice."""

    @property
    def advice_text(self) -> str:
        """The advice with its years; empty while anything is missing."""
        return _advice_text(self.advice, self.follow_up_years) if self.advice else ""

    @property
    def headline(self) -> Headline:
        """The level and the advice."""
        if self.missing:
            return Headline(f"TI-RADS needs: {', '.join(self.missing)}", Severity.UNCHECKED)
        caution = " (near a threshold)" if self.near_thresholds else ""
        severity = Severity.PLAIN if self.advice is Advice.NOTHING and not caution else Severity.ADVICE
        return Headline(f"{self.level}: {self.advice}{caution}", severity)

    def rows(self, has_heading: bool = False) -> list[Row]:
        """Label, value and unit of each line. Under a heading that says TI-RADS, the labels do not repeat it."""

        def label(name: str) -> str:
            return name.capitalize() if has_heading else f"TI-RADS {name}"

        rows: list[Row] = [(label(name), value, "") for name, value in self.features.items()]
        if self.missing:
            missing = ", ".join(self.missing)
            return [*rows, ("Missing", missing, "") if has_heading else ("TI-RADS", f"missing: {missing}", "")]
        rows.append((label("points"), self.points, ""))
        rows.append((label("level"), self.level, ""))
        rows.append(("Size-based advice", self.advice, ""))
        if self.follow_up_years:
            rows.append(("Follow up after", listed(map(str, self.follow_up_years)), "years"))
        return rows


@dataclass(frozen=True)
class Proportions:
    """A nodule's extent along and across the beam, on a transverse image."""

    height_mm: float
    width_mm: float

    @classmethod
    def of(cls, sizes: "Measurements") -> "Proportions | None":
        """Those of an outline, if it has both."""
        if sizes.height_mm is None or sizes.width_mm is None:
            return None
        return cls(_as_shown(sizes.height_mm), _as_shown(sizes.width_mm))

    @property
    def shape(self) -> Shape:
        """A nodule that is as tall as it is wide is not taller than wide."""
        return Shape.TALLER_THAN_WIDE if self.height_mm > self.width_mm else Shape.WIDER_THAN_TALL

    @property
    def is_nearly_round(self) -> bool:
        """Whether the measurement's error could turn the shape into the other."""
        return math.isclose(self.height_mm, self.width_mm, rel_tol=MEASUREMENT_ERROR)


def _as_shown(length_mm: float) -> float:
    """To 0.1 mm, so that the advice agrees with the figure beside it."""
    return round(length_mm, 1)


def _is_always_tr1(choices: Choices) -> bool:
    return any(choice in _ALWAYS_TR1 for choice in choices[Feature.COMPOSITION])


def _points(choices: Choices) -> int:
    if _is_always_tr1(choices):
        return 0
    return sum(POINTS[feature][choice] for feature, chosen in choices.items() for choice in chosen)


def _rule(choices: Choices) -> _Rule:
    points = _points(choices)
    return next(rule for rule in _RULES if points >= rule.least_points)


def _size_notes(rule: _Rule, size_mm: float) -> list[str]:
    notes = []
    for purpose, threshold in (("follow-up", rule.follow_up_mm), ("biopsy", rule.biopsy_mm)):
        if abs(threshold - size_mm) <= MEASUREMENT_ERROR * size_mm:
            notes.append(
                f"The size, {size_mm:.1f} mm, is near the {threshold:g} mm threshold for {purpose}: "
                "measuring again could change the advice."
            )
    return notes


def _shape_notes(choices: Choices, size_mm: float, proportions: Proportions | None) -> list[str]:
    if proportions is None or not choices[Feature.SHAPE]:
        return []
    (shape,) = choices[Feature.SHAPE]
    (other_shape,) = set(Shape) - {shape}
    rule = _rule(choices)
    other_rule = _rule({**choices, Feature.SHAPE: (other_shape,)})
    possible_sizes = [size_mm * (1 + error) for error in (-MEASUREMENT_ERROR, 0, MEASUREMENT_ERROR)]
    if all(rule.advice_text(size) == other_rule.advice_text(size) for size in possible_sizes):
        return []
    measured = f"{proportions.height_mm:.1f} mm tall and {proportions.width_mm:.1f} mm wide"
    otherwise = f"As {other_shape} it would be {other_rule.level}: {other_rule.advice_text(size_mm)}."
    if proportions.is_nearly_round:
        return [f"The shape is near the threshold: {measured}. {otherwise}"]
    if proportions.shape != shape:
        return [f"The shape was chosen as {shape}, but the outline is {measured}. {otherwise}"]
    return []


def _missing(choices: Choices, size_mm: float | None) -> tuple[str, ...]:
    missing = [] if _is_always_tr1(choices) else [str(feature) for feature in Feature if not choices[feature]]
    return (*missing, _CALIBRATION) if size_mm is None else tuple(missing)


def score_worksheet(worksheet: Worksheet, size_mm: float | None, proportions: Proportions | None) -> Tirads:
    """Score a nodule whose largest diameter is `size_mm`. The proportions give the shape, unless one is chosen."""
    choices = checked_choices(worksheet)
    if proportions is not None and not choices[Feature.SHAPE]:
        choices = {**choices, Feature.SHAPE: (proportions.shape,)}
    features = {str(feature): ", ".join(chosen) for feature, chosen in choices.items() if chosen}
    missing = _missing(choices, size_mm)
    if missing or size_mm is None:
        return Tirads(features, missing)
    if not 0 < size_mm < math.inf:
        raise SonoCutError(f"A nodule's size must be above 0 mm, not {size_mm}.")
    size_mm = _as_shown(size_mm)
    rule = _rule(choices)
    return Tirads(
        features,
        missing,
        _points(choices),
        rule.level,
        rule.advice(size_mm),
        rule.follow_up_years(size_mm),
        (*_size_notes(rule, size_mm), *_shape_notes(choices, size_mm, proportions)),
    )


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
    """Fill in the worksheet for one outline, with keys of `POINTS`. On a `transverse` image the shape is measured."""
    all_foci = (foci,) if isinstance(foci, str) else tuple(foci)
    worksheet = Worksheet(composition, echogenicity, margin, all_foci, shape=None if transverse else shape)
    proportions = Proportions.of(size) if transverse else None
    return score_worksheet(worksheet, size.max_diameter_mm, proportions)
