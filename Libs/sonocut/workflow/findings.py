"""What is derived from an exam: its measurements, scores and plans.

Each type has `rows()` for a table, `headlines` for a list or a status bar, and `notes` for what figures cannot say.
None of their text holds an image's name or a path, so all of it can go into a report.
"""

from dataclasses import dataclass

from sonocut.calibration import Calibration
from sonocut.headline import Headline, Severity, by_severity, most_severe
from sonocut.measurement import Measurements
from sonocut.measurement.growth import Growth
from sonocut.measurement.lesion_size import Diameter, LesionSize
from sonocut.measurement.perfusion import NonPerfused, result_headline
from sonocut.model.exam import Exam
from sonocut.model.lesion import Lesion
from sonocut.model.view import View
from sonocut.plan.biopsy_plan import NO_PATH, BiopsyPlan
from sonocut.plan.hifu_plan import HifuPlan
from sonocut.plan.tirads import Advice, Tirads
from sonocut.text import Row, counted, listed, shown

MAX_REPORTED = 4
MAX_SAMPLED = 2
"""Of several nodules, ACR TI-RADS reports and samples no more than these."""

_NEEDS_REVIEW = Headline("Needs review", Severity.NEEDS_REVIEW)
_UNCALIBRATED = Headline("Uncalibrated", Severity.UNCHECKED)


@dataclass(frozen=True, eq=False)
class ViewFindings:
    """The figures of one view."""

    view: View
    calibration: Calibration
    measurements: Measurements
    biopsy: BiopsyPlan | None = None
    hifu: HifuPlan | None = None
    plan_problem: str = ""
    """Why a plan that was asked for is missing."""
    non_perfused: NonPerfused | None = None

    @property
    def plan(self) -> BiopsyPlan | HifuPlan | None:
        """Whichever there is."""
        return self.biopsy or self.hifu

    @property
    def label(self) -> str:
        """What to call the view beside the lesion's others."""
        view = self.view
        if view.frame is None:
            return "Volume"
        return f"{view.plane.capitalize()} view" if view.plane else "View"

    @property
    def review_reason(self) -> str:
        """Why the outline needs a second look; empty when nothing suggests it."""
        outline, pieces = self.view.outline, self.measurements.piece_count
        if outline.review_reason or outline.is_accepted or pieces == 1:
            return outline.review_reason
        return f"The outline is in {pieces} separate pieces, and its diameters span them all."

    @property
    def height_problem(self) -> str:
        """Why the outline has no height, if it has none."""
        if self.measurements.height_px is not None:
            return ""
        cause = "The beam's direction is not known" if self.view.frame is None else "This slice lies across the beam"
        return f"{cause}, so there is no height, width or shape."

    @property
    def headlines(self) -> tuple[Headline, ...]:
        """The most severe first."""
        headlines = [self.plan.headline] if self.plan else []
        if self.review_reason:
            headlines.append(_NEEDS_REVIEW)
        if self.calibration.spacing is None:
            headlines.append(_UNCALIBRATED)
        if self.plan_problem:
            headlines.append(Headline("No plan", Severity.UNCHECKED))
        return by_severity(headlines)

    @property
    def headline(self) -> Headline:
        """The most severe; empty if there is nothing to say."""
        return most_severe(self.headlines)

    @property
    def notes(self) -> tuple[str, ...]:
        """As sentences."""
        notes = []
        if self.review_reason:
            notes.append(f"Needs review: {self.review_reason.rstrip('.')}.")
        if self.calibration.spacing is None:
            notes.append(f"Uncalibrated, so sizes are in pixels: {self.calibration.reason}.")
        if self.measurements.stray_px:
            stray = counted(self.measurements.stray_px, "stray pixel")
            notes.append(f"The diameters leave out {stray} apart from the outline.")
        if self.height_problem and not self.plan_problem:
            notes.append(self.height_problem)
        if self.plan_problem:
            notes.append(f"No plan: {self.plan_problem}")
        for part in (self.plan, self.non_perfused):
            notes += part.notes if part else ()
        return tuple(notes)

    def measurement_rows(self) -> list[Row]:
        """The outline's figures."""
        return [*self.measurements.rows(), *(self.non_perfused.rows() if self.non_perfused else ())]

    def rows(self) -> list[Row]:
        """Label, value and unit of each figure: the outline's, and then the plan's."""
        return [*self.measurement_rows(), *(self.plan.rows() if self.plan else ())]


@dataclass(frozen=True, eq=False)
class LesionFindings:
    """The figures of one lesion, from all of its views."""

    lesion: Lesion
    views: tuple[ViewFindings, ...]
    size: LesionSize
    tirads: Tirads | None = None
    """None until the worksheet is begun."""
    tirads_problem: str = ""
    """Why the worksheet's choices cannot be scored."""
    earlier: "LesionFindings | None" = None
    growth: Growth | None = None
    non_perfused_share: float | None = None
    """Of its volume; so it needs a second outline in a volume, or on both planes."""

    @property
    def diameters(self) -> tuple[Diameter, ...]:
        """Three from a volume or from two planes, two from one plane, and none while uncalibrated."""
        return self.size.diameters

    @property
    def diameters_mm(self) -> tuple[float, ...]:
        """Their lengths."""
        return tuple(diameter.mm for diameter in self.diameters)

    @property
    def size_mm(self) -> float | None:
        """The largest diameter in any view, which the advice goes by."""
        return self.size.largest_mm

    @property
    def volume_ml(self) -> float | None:
        """Counted in a volume, or that of the ellipsoid with the three diameters."""
        return self.size.volume_ml

    @property
    def may_be_too_small(self) -> bool:
        """Whether it is measured in one plane only, so that it may be longer across that plane."""
        return self.size_mm is not None and self.volume_ml is None

    @property
    def size_text(self) -> str:
        """Such as "24.8 x 16.1 x 15.0 mm"; in pixels while uncalibrated."""
        if not self.views:
            return ""
        lengths = self.diameters_mm or max(view.measurements.diameters_px for view in self.views)
        unit = "mm" if self.diameters_mm else "px"
        return f"{' x '.join(shown(length, unit) for length in lengths)} {unit}"

    @property
    def planned_views(self) -> list[ViewFindings]:
        """Those with a plan to show. A needle is guided on one view, so once one has a path the others need none."""
        with_path = [view for view in self.views if view.biopsy is not None and view.biopsy.path is not None]
        return with_path or [view for view in self.views if view.plan is not None]

    @property
    def own_headlines(self) -> list[Headline]:
        """Those of the lesion as a whole."""
        headlines = [part.headline for part in (self.tirads, self.growth) if part is not None]
        if self.tirads_problem:
            headlines.append(Headline("TI-RADS cannot be scored", Severity.UNCHECKED))
        if self.non_perfused_share is not None:
            headlines.append(result_headline(self.non_perfused_share))
        if self.may_be_too_small:
            headlines.append(Headline("One plane: possibly too small"))
        return headlines

    @property
    def headlines(self) -> tuple[Headline, ...]:
        """Its own and its views', the most severe first."""
        headlines, planned_views = self.own_headlines, self.planned_views
        for view in self.views:
            headlines += [headline for headline in view.headlines if view in planned_views or headline != NO_PATH]
        return by_severity(headlines)

    @property
    def headline(self) -> Headline:
        """The most severe; empty if there is nothing to say."""
        return most_severe(self.headlines)

    @property
    def notes(self) -> tuple[str, ...]:
        """On the lesion as a whole, as sentences. Each view has its own."""
        notes = list(self.tirads.near_thresholds) if self.tirads else []
        if self.tirads_problem:
            notes.append(self.tirads_problem)
        if self.may_be_too_small:
            notes.append("The size is from one plane, so it is possibly too small.")
        if self.growth is not None:
            notes += self.growth.notes
        if self.earlier is not None and any(view.review_reason for view in self.earlier.views):
            notes.append("The earlier outline needs review, and so does the comparison.")
        return tuple(notes)

    def size_rows(self) -> list[Row]:
        """The diameters and the volume."""
        rows: list[Row] = [(f"Diameter ({diameter.kind})", diameter.mm, "mm") for diameter in self.diameters]
        if self.size_mm is not None and self.size_mm not in self.diameters_mm:
            rows.append(("Largest diameter in any view", self.size_mm, "mm"))
        rows.append(("Volume", self.volume_ml, "ml"))
        if self.non_perfused_share is not None:
            rows.append(("Non-perfused, of the volume", 100 * self.non_perfused_share, "%"))
        return rows

    def rows(self) -> list[Row]:
        """Label, value and unit of each figure: the size, the worksheet and the growth."""
        rows = self.size_rows()
        for part in (self.tirads, self.growth):
            rows += part.rows() if part else ()
        return rows


@dataclass(frozen=True, eq=False)
class ExamFindings:
    """The figures of a whole exam."""

    exam: Exam
    lesions: tuple[LesionFindings, ...]
    to_report: tuple[LesionFindings, ...] = ()
    """The scored nodules with most points, in that order."""
    to_sample: tuple[LesionFindings, ...] = ()
    """The same of those whose advice is a biopsy."""
    unscored: tuple[LesionFindings, ...] = ()
    """The nodules that have no points yet, and so no part in that choice."""
    new: tuple[LesionFindings, ...] = ()
    """In a follow-up: the lesions that the earlier exam does not have."""
    not_found: tuple[Lesion, ...] = ()
    """In a follow-up: the earlier exam's lesions that this one does not have."""

    def is_passed_over(self, lesion: LesionFindings) -> bool:
        """Whether a nodule is large enough for a biopsy, but others are sampled first."""
        return lesion.tirads is not None and lesion.tirads.advice is Advice.BIOPSY and lesion not in self.to_sample

    def headlines_of(self, lesion: LesionFindings) -> tuple[Headline, ...]:
        """A lesion's headlines, with what only the whole exam can tell."""
        headlines = list(lesion.headlines)
        if lesion.tirads is not None and self.is_passed_over(lesion):
            passed_over = Headline(f"{lesion.tirads.level}: biopsy size, but two others come first", Severity.ADVICE)
            headlines[headlines.index(lesion.tirads.headline)] = passed_over
        if lesion in self.new:
            headlines.append(Headline("New", Severity.ADVICE))
        return by_severity(headlines)

    @property
    def headlines(self) -> tuple[Headline, ...]:
        """Every lesion's, each with the lesion's name; the most severe first."""
        headlines = [
            Headline(f"{lesion.lesion.name}: {headline.text}", headline.severity)
            for lesion in self.lesions
            for headline in self.headlines_of(lesion)
        ]
        headlines += [Headline(f"{lesion.name}: not found again", Severity.ADVICE) for lesion in self.not_found]
        return by_severity(headlines)

    @property
    def headline(self) -> Headline:
        """The most severe; empty if there is nothing to say."""
        return most_severe(self.headlines)

    @property
    def notes(self) -> tuple[str, ...]:
        """On the exam as a whole, as sentences."""
        if self.to_report and self.unscored:
            return (f"Not yet scored, and so left out of the choice of nodules: {_names(self.unscored)}.",)
        return ()

    def rows(self) -> list[Row]:
        """Which lesions to sample and to report, and which are new or were not found again."""
        rows: list[Row] = []
        if self.to_report:
            rows.append(("To sample", _names(self.to_sample) or "none", ""))
            rows.append(("To report", _names(self.to_report), ""))
        if self.new:
            rows.append(("New", _names(self.new), ""))
        if self.not_found:
            rows.append(("Not found again", listed(lesion.name for lesion in self.not_found), ""))
        return rows


def _names(lesions: tuple[LesionFindings, ...]) -> str:
    return listed(findings.lesion.name for findings in lesions)
