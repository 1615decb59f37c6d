"""How a lesion's size has changed since an earlier exam."""

from dataclasses import dataclass

from sonocut.headline import Headline, Severity
from sonocut.measurement.lesion_size import Diameter, LesionSize
from sonocut.text import Row, reaches, shown, whole_percent

DIAMETER_SHARE = 0.2
DIAMETER_MM = 2.0
DIAMETER_COUNT = 2
VOLUME_SHARE = 0.5

RULE = (
    f"Growth is significant at {DIAMETER_SHARE:.0%} and {DIAMETER_MM:g} mm in two diameters, "
    f"or at {VOLUME_SHARE:.0%} in volume. Exactly that much counts."
)

_ALL_DIAMETERS = 3


@dataclass(frozen=True)
class Change:
    """One figure in both exams."""

    label: str
    before: float
    after: float
    unit: str
    significant_share: float

    @property
    def difference(self) -> float:
        """Above 0 if it has grown."""
        return self.after - self.before

    @property
    def share(self) -> float:
        """The difference over the earlier figure."""
        return self.difference / self.before

    @property
    def percent_text(self) -> str:
        """The share, with its sign."""
        return f"{whole_percent(self.share, self.significant_share):+d}%"

    @property
    def change_text(self) -> str:
        """The difference and its share, with their signs.

        >>> Change("Largest", 10.0, 12.5, "mm", DIAMETER_SHARE).change_text
        '+2.5 mm (+25%)'
        """
        sign = "-" if self.difference < 0 else "+"
        return f"{sign}{shown(abs(self.difference), self.unit)} {self.unit} ({self.percent_text})"

    @property
    def text(self) -> str:
        """Both figures and the change."""
        return f"{shown(self.before, self.unit)} to {shown(self.after, self.unit)} {self.unit}, {self.change_text}"


@dataclass(frozen=True)
class Growth:
    """The changes that can be told."""

    diameters: tuple[Change, ...] = ()
    volume: Change | None = None
    notes: tuple[str, ...] = ()
    """What limits the comparison, as sentences."""

    @property
    def changes(self) -> tuple[Change, ...]:
        """The diameters', and then the volume's."""
        return self.diameters if self.volume is None else (*self.diameters, self.volume)

    @property
    def significant(self) -> bool | None:
        """By `RULE`. None if too little can be compared to tell."""
        grown = [
            change
            for change in self.diameters
            if reaches(change.share, DIAMETER_SHARE) and reaches(change.difference, DIAMETER_MM)
        ]
        if len(grown) >= DIAMETER_COUNT:
            return True
        if self.volume is not None:
            return reaches(self.volume.share, VOLUME_SHARE)
        return False if len(self.diameters) >= DIAMETER_COUNT else None

    @property
    def headline(self) -> Headline:
        """Whether it has grown."""
        if self.significant is None:
            return Headline("Growth cannot be told", Severity.UNCHECKED)
        detail = " in the one plane compared" if self.volume is None else f" (volume {self.volume.percent_text})"
        if self.significant:
            return Headline(f"Significant growth{detail}", Severity.ADVICE)
        return Headline(f"No significant growth{detail}")

    def rows(self) -> list[Row]:
        """Label, value and unit of each change."""
        rows: list[Row] = [(f"Change in {change.label.lower()}", change.text, "") for change in self.changes]
        verdict = {True: "yes", False: "no", None: None}[self.significant]
        return [*rows, ("Significant growth", verdict, "")]


def _change(label: str, before: Diameter, after: Diameter) -> Change:
    # To 0.1 mm, so that the verdict agrees with the figures beside it.
    return Change(label, round(before.mm, 1) or before.mm, round(after.mm, 1), "mm", DIAMETER_SHARE)


def _by_kind(before: LesionSize, after: LesionSize) -> tuple[Change, ...]:
    earlier = {diameter.kind: diameter for diameter in before.diameters}
    pairs = [(earlier[diameter.kind], diameter) for diameter in after.diameters if diameter.kind in earlier]
    return tuple(_change(f"Diameter ({now.kind})", then, now) for then, now in pairs)


def _by_rank(before: LesionSize, after: LesionSize) -> tuple[Change, ...]:
    ranked = [sorted(size.diameters, key=lambda diameter: diameter.mm, reverse=True) for size in (before, after)]
    labels = ("Diameter (largest)", "Diameter (second largest)", "Diameter (third largest)")
    return tuple(_change(label, then, now) for label, then, now in zip(labels, *ranked, strict=False))


def compare_sizes(before: LesionSize, after: LesionSize) -> Growth:
    """Compare like with like: a diameter with the one of the same plane, or else with the one of the same rank."""
    if not before.diameters or not after.diameters:
        return Growth(notes=("The sizes cannot be compared until both exams are calibrated.",))
    notes = []
    volume = None
    if before.volume_ml and after.volume_ml:
        volume = Change("Volume", before.volume_ml, after.volume_ml, "ml", VOLUME_SHARE)
    if volume is not None and before.is_from_voxels != after.is_from_voxels:
        notes.append("One volume is from a 3D outline and the other from three diameters, which can differ by itself.")

    are_planes_stated = [size.diameters[0].kind.plane is not None for size in (before, after)]
    is_equally_complete = len(before.diameters) == len(after.diameters)
    if all(are_planes_stated):
        diameters = _by_kind(before, after)
    else:
        diameters = _by_rank(before, after) if is_equally_complete else ()
    if len(diameters) < DIAMETER_COUNT:
        notes.append("The two exams do not show the lesion in the same stated planes, so growth cannot be told.")
    elif len(diameters) < _ALL_DIAMETERS:
        notes.append("Only one plane could be compared, so growth across it would be missed.")
    return Growth(diameters, volume, tuple(notes))
