"""From what is entered to what is derived: measuring, scoring and planning."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from sonocut.errors import SonoCutError
from sonocut.kinds import Plane, Role
from sonocut.measurement import measure
from sonocut.model.exam import Exam
from sonocut.model.lesion import Lesion
from sonocut.model.view import View
from sonocut.organs import ORGANS
from sonocut.plan.biopsy import BiopsyPlan, plan_biopsy
from sonocut.plan.hifu import HifuPlan, plan_hifu
from sonocut.plan.protocol import Protocol
from sonocut.plan.tirads import Worksheet, score_tirads
from sonocut.workflow.findings import ExamFindings, LesionFindings, ViewFindings


def _masks_to_avoid(view: View, roles: Sequence[Role]) -> dict[str, np.ndarray]:
    masks: dict[str, np.ndarray] = {}
    for structure in view.image.structures:
        mask = structure.mask_on(view.frame)
        if structure.role in roles and mask is not None:
            masks[structure.name] = mask | masks.get(structure.name, False)
    return masks


def _biopsy(view: View, spacing: tuple[float, ...] | None) -> BiopsyPlan:
    tracheas = list(_masks_to_avoid(view, [Role.TRACHEA]).values())
    return plan_biopsy(
        view.mask,
        spacing,
        image=view.pixels,
        skin=view.image.skin,
        entry=view.entry,
        trachea=np.logical_or.reduce(tracheas) if tracheas else None,
        avoid=_masks_to_avoid(view, [Role.VESSEL, Role.AVOID]),
    )


def _hifu(view: View, spacing: tuple[float, ...] | None, protocol: Protocol) -> HifuPlan:
    spot = [protocol.spot_across_mm or 0, protocol.spot_along_mm or 0]
    pitch = [protocol.spacing_across_mm or 0, protocol.spacing_along_mm or 0]
    if protocol.margin_mm is None or not all(spot + pitch):
        raise SonoCutError("Enter the safety margin, the spot size and the spot spacing from the device's protocol.")
    return plan_hifu(
        view.mask,
        spacing,
        margin_mm=protocol.margin_mm,
        spot_mm=spot,
        spot_spacing_mm=pitch,
        avoid=_masks_to_avoid(view, list(Role)),
        avoid_mm=protocol.avoid_mm,
        skin=view.image.skin,
    )


def assess_view(lesion: Lesion, view: View) -> ViewFindings:
    """Measure one view, and plan on it if the lesion asks for a plan. A plan that cannot be made is no error."""
    calibration = view.calibration()
    findings = ViewFindings(view, calibration, measure(view.mask, calibration.spacing, view.pixels))
    traits = ORGANS[lesion.organ]
    try:
        if traits.has_biopsy_plan and (lesion.wants_biopsy or view.entry is not None):
            return dataclasses.replace(findings, biopsy=_biopsy(view, calibration.spacing))
        if traits.has_hifu_plan and lesion.protocol is not None:
            return dataclasses.replace(findings, hifu=_hifu(view, calibration.spacing, lesion.protocol))
    except SonoCutError as error:
        return dataclasses.replace(findings, plan_problem=str(error))
    return findings


def conclude_lesion(lesion: Lesion, views: Sequence[ViewFindings]) -> LesionFindings:
    """Put the findings of a lesion's views together."""
    largest = max(views, key=lambda findings: findings.measurements.max_diameter_mm or 0)
    sizes = largest.measurements
    diameters = (sizes.max_diameter_mm, sizes.perpendicular_mm, sizes.third_diameter_mm)
    known = tuple(diameter for diameter in diameters if diameter is not None)
    findings = LesionFindings(lesion, tuple(views), known, sizes.volume_ml)
    if not ORGANS[lesion.organ].has_worksheet or lesion.worksheet == Worksheet():
        return findings
    is_transverse = largest.view.plane is Plane.TRANSVERSE
    try:
        tirads = score_tirads(sizes, transverse=is_transverse, **dataclasses.asdict(lesion.worksheet))
    except SonoCutError as error:
        return dataclasses.replace(findings, tirads_problem=str(error))
    return dataclasses.replace(findings, tirads=tirads)


def assess_lesion(lesion: Lesion) -> LesionFindings:
    """Measure, score and plan a lesion that has at least one view."""
    return conclude_lesion(lesion, [assess_view(lesion, view) for view in lesion.views])


def conclude_exam(exam: Exam, lesions: Sequence[LesionFindings]) -> ExamFindings:
    """Put the findings of an exam's lesions together."""
    return ExamFindings(exam, tuple(lesions))


def assess_exam(exam: Exam) -> ExamFindings:
    """Measure, score and plan every lesion."""
    return conclude_exam(exam, [assess_lesion(lesion) for lesion in exam.lesions])
