"""From what is entered to what is derived: measuring, scoring and planning.

`assess_view` does all the work on pixels. The two `conclude` functions only put figures together, so a caller that
keeps each view's findings can run them after every change.
"""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sonocut.errors import SonoCutError
from sonocut.kinds import Plane, Role
from sonocut.measurement import measure
from sonocut.measurement.growth import compare_sizes
from sonocut.measurement.lesion_size import MeasuredView, largest_in, lesion_size
from sonocut.measurement.perfusion import measure_non_perfused, share_from_planes
from sonocut.model.exam import Exam
from sonocut.model.lesion import Lesion
from sonocut.model.view import View
from sonocut.organs import ORGANS
from sonocut.plan.biopsy_plan import BiopsyPlan
from sonocut.plan.features import Worksheet
from sonocut.plan.hifu_plan import HifuPlan
from sonocut.plan.protocol import Protocol
from sonocut.plan.tirads import Advice, Proportions, score_worksheet
from sonocut.workflow.findings import MAX_REPORTED, MAX_SAMPLED, ExamFindings, LesionFindings, ViewFindings
from sonocut.workflow.surroundings import Surroundings, scanned_area


def _beam_for_a_plan(view: View) -> tuple[float, ...] | None:
    """Given none, a plan refuses a volume, but would take a frame's beam to run down its rows."""
    beam = view.image.beam(view.frame)
    if beam is None and view.frame is not None:
        raise SonoCutError(
            "This slice lies across the beam, so it does not show the way from the skin. "
            "Outline the lesion in the volume, or on a plane along the beam."
        )
    return beam


def _biopsy(view: View, spacing: tuple[float, ...] | None) -> BiopsyPlan:
    from sonocut.plan.biopsy import plan_biopsy  # most runs plan nothing, and start sooner without it

    others = Surroundings.of(view, [role for role in Role if role is not Role.TRACHEA])
    tracheas = Surroundings.of(view, [Role.TRACHEA])
    return plan_biopsy(
        view.mask,
        spacing,
        image=view.pixels,
        skin=view.image.skin,
        entry=view.entry,
        trachea=np.logical_or.reduce(list(tracheas.masks.values())) if tracheas.masks else None,
        avoid=others.masks,
        beam=_beam_for_a_plan(view),
        scanned=scanned_area(view),
        unchecked=[*tracheas.unchecked, *others.unchecked],
    )


def _hifu(view: View, spacing: tuple[float, ...] | None, protocol: Protocol) -> HifuPlan:
    from sonocut.plan.hifu import plan_with_protocol  # as for a biopsy

    surroundings = Surroundings.of(view, list(Role))
    return plan_with_protocol(
        view.mask,
        spacing,
        protocol,
        avoid=surroundings.masks,
        skin=view.image.skin,
        beam=_beam_for_a_plan(view),
        scanned=scanned_area(view),
        unchecked=surroundings.unchecked,
    )


def measure_view(view: View) -> ViewFindings:
    """The findings of one view, without a plan."""
    calibration = view.calibration()
    spacing, beam = calibration.spacing, view.image.beam(view.frame)
    measurements = measure(view.mask, spacing, view.pixels, beam=beam, scanned=scanned_area(view))
    if beam is None:
        measurements = dataclasses.replace(measurements, height_mm=None, width_mm=None, height_px=None, width_px=None)
    if view.non_perfused is None:
        return ViewFindings(view, calibration, measurements)
    non_perfused = measure_non_perfused(view.mask, view.non_perfused, spacing, beam=beam)
    return ViewFindings(view, calibration, measurements, non_perfused=non_perfused)


def assess_view(lesion: Lesion, view: View) -> ViewFindings:
    """Measure one view, and plan on it if the lesion asks for a plan. A plan that cannot be made is no error."""
    findings = measure_view(view)
    spacing = findings.calibration.spacing
    traits = ORGANS[lesion.organ]
    try:
        if traits.has_biopsy_plan and (lesion.wants_biopsy or view.entry is not None):
            return dataclasses.replace(findings, biopsy=_biopsy(view, spacing))
        if traits.has_hifu_plan and lesion.protocol is not None:
            return dataclasses.replace(findings, hifu=_hifu(view, spacing, lesion.protocol))
    except SonoCutError as error:
        return dataclasses.replace(findings, plan_problem=str(error))
    return findings


def _measured(views: Sequence[ViewFindings]) -> list[MeasuredView]:
    return [MeasuredView(findings.view.plane, findings.measurements) for findings in views]


def _non_perfused_share(views: Sequence[ViewFindings]) -> float | None:
    by_plane = {}
    for findings in views:
        part = findings.non_perfused
        if part is not None and part.is_volume:
            return part.share
        if part is not None and findings.view.plane is not None:
            by_plane[findings.view.plane] = (part, findings.measurements)
    return share_from_planes(list(by_plane.values())) if len(by_plane) == len(Plane) else None


def _scored(findings: LesionFindings) -> LesionFindings:
    lesion = findings.lesion
    if not ORGANS[lesion.organ].has_worksheet or lesion.worksheet == Worksheet():
        return findings
    transverse = largest_in(Plane.TRANSVERSE, _measured(findings.views))
    proportions = None if transverse is None else Proportions.of(transverse.sizes)
    try:
        tirads = score_worksheet(lesion.worksheet, findings.size_mm, proportions)
    except SonoCutError as error:
        return dataclasses.replace(findings, tirads_problem=str(error))
    return dataclasses.replace(findings, tirads=tirads)


def _on_its_own(lesion: Lesion, views: Sequence[ViewFindings]) -> LesionFindings:
    size = lesion_size(_measured(views))
    return _scored(LesionFindings(lesion, tuple(views), size, non_perfused_share=_non_perfused_share(views)))


def assess_earlier(lesion: Lesion) -> LesionFindings:
    """As much of a lesion in an earlier exam as a comparison needs: no plan, and no exam before that one."""
    return _on_its_own(lesion, [measure_view(view) for view in lesion.views])


def conclude_lesion(
    lesion: Lesion, views: Sequence[ViewFindings], earlier: LesionFindings | None = None
) -> LesionFindings:
    """Put the findings of a lesion's views together. `earlier` spares it `assess_earlier(lesion.earlier)`."""
    findings = _on_its_own(lesion, views)
    if lesion.earlier is None:
        return findings
    earlier = earlier or assess_earlier(lesion.earlier)
    return dataclasses.replace(findings, earlier=earlier, growth=compare_sizes(earlier.size, findings.size))


def assess_lesion(lesion: Lesion) -> LesionFindings:
    """Measure, score and plan a lesion."""
    return conclude_lesion(lesion, [assess_view(lesion, view) for view in lesion.views])


@dataclass(frozen=True, order=True)
class _Rank:
    """Most points come first, and size breaks a tie."""

    points: int
    size_mm: float


def conclude_exam(exam: Exam, lesions: Sequence[LesionFindings]) -> ExamFindings:
    """Put the findings of an exam's lesions together."""
    ranks = {
        findings: _Rank(findings.tirads.points, findings.size_mm or 0)
        for findings in lesions
        if findings.tirads is not None and findings.tirads.points is not None
    }
    ranked = sorted(ranks, key=ranks.__getitem__, reverse=True)
    large_enough = [findings for findings in ranked if findings.tirads and findings.tirads.advice is Advice.BIOPSY]
    nodules = [findings for findings in lesions if ORGANS[findings.lesion.organ].has_worksheet]

    earlier_lesions = exam.earlier.lesions if exam.earlier else ()
    followed_ids = {lesion.earlier.tracking_id for lesion in exam.lesions if lesion.earlier}
    return ExamFindings(
        exam,
        tuple(lesions),
        to_report=tuple(ranked[:MAX_REPORTED]),
        to_sample=tuple(large_enough[:MAX_SAMPLED]),
        unscored=tuple(findings for findings in nodules if findings not in ranks),
        new=tuple(findings for findings in lesions if exam.earlier and findings.lesion.earlier is None),
        not_found=tuple(lesion for lesion in earlier_lesions if lesion.tracking_id not in followed_ids),
    )


def assess_exam(exam: Exam) -> ExamFindings:
    """Measure, score and plan every lesion."""
    return conclude_exam(exam, [assess_lesion(lesion) for lesion in exam.lesions])
