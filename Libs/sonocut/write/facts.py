"""Findings by name, for JSON and for tables. Positions are X Y [Z], the reverse of array order."""

from typing import Any

import numpy as np

from sonocut.model.view import View
from sonocut.plain import to_plain
from sonocut.plan.biopsy_plan import BiopsyPlan, NeedlePath
from sonocut.plan.hifu_plan import HifuPlan
from sonocut.workflow.assessing import measure_view
from sonocut.workflow.findings import ExamFindings, LesionFindings, ViewFindings

Facts = dict[str, Any]
"""Values that `json` can write."""


def outline_facts(findings: ViewFindings) -> Facts:
    """A view's measurements, and how far to trust them."""
    return {
        **findings.measurements.figures(),
        "method": findings.view.outline.origin,
        "needs_review": bool(findings.review_reason),
        "review_reason": findings.review_reason,
        "uncalibrated_reason": findings.calibration.reason,
    }


def frame_facts(findings: ViewFindings) -> list[Facts]:
    """The measurements on each outlined frame of a cine, in order."""
    view = findings.view
    rows = []
    for frame in sorted(frame for frame in view.outlines if frame is not None):
        on_frame = findings if frame == view.frame else measure_view(View.of(view.image, frame, view.outlines[frame]))
        reason = on_frame.review_reason
        figures = on_frame.measurements.figures()
        rows.append({"frame": frame, **figures, "needs_review": bool(reason), "review_reason": reason})
    return rows


def view_facts(findings: ViewFindings) -> Facts:
    """All that is known of one view."""
    facts = outline_facts(findings) | {"frame": findings.view.frame, "plane": to_plain(findings.view.plane)}
    if findings.biopsy is not None:
        facts["biopsy"] = _biopsy_facts(findings.biopsy)
    if findings.hifu is not None:
        facts["hifu"] = _hifu_facts(findings.hifu)
    if findings.non_perfused is not None:
        facts["non_perfused_share"] = findings.non_perfused.share
    if findings.plan_problem:
        facts["plan_problem"] = findings.plan_problem
    return facts


def lesion_facts(findings: LesionFindings, exam: ExamFindings) -> Facts:
    """What is concluded from all of a lesion's views."""
    growth = findings.growth
    return {
        "name": findings.lesion.name,
        "location": findings.lesion.location,
        "diameters_mm": list(findings.diameters_mm),
        "size_mm": findings.size_mm,
        "volume_ml": findings.volume_ml,
        "may_be_too_small": findings.may_be_too_small,
        "tirads": to_plain(findings.tirads),
        "is_to_report": findings in exam.to_report,
        "is_to_sample": findings in exam.to_sample,
        "is_new": findings in exam.new,
        "growth": None if growth is None else to_plain(growth) | {"significant": growth.significant},
        "non_perfused_share": findings.non_perfused_share,
    }


def exam_facts(findings: ExamFindings) -> Facts:
    """All that is known of an exam."""
    lesions = []
    for lesion in findings.lesions:
        views = [view_facts(view) for view in lesion.views]
        lesions.append(lesion_facts(lesion, findings) | {"views": views})
    return {"lesions": lesions, "not_found": [lesion.name for lesion in findings.not_found]}


def _positions(points: np.ndarray) -> Any:
    return points[..., ::-1].tolist()


def _named(plan: object, *names: str) -> Facts:
    return {name: to_plain(getattr(plan, name)) for name in names}


def _path_facts(path: NeedlePath | None) -> Facts | None:
    if path is None:
        return None
    figures = _named(path, "status", "crosses", "unchecked", "length_mm", "angle_deg", "clearances_mm")
    return {"entry": _positions(path.entry), **figures}


def _biopsy_facts(plan: BiopsyPlan) -> Facts:
    return {
        "target": _positions(plan.target),
        **_named(plan, "in_solid_part", "clearance_mm", "target_depth_mm", "near_edge_depth_mm"),
        "path": _path_facts(plan.path),
        "alternative": _path_facts(plan.alternative),
    }


def _hifu_facts(plan: HifuPlan) -> Facts:
    return {
        "spots": _positions(plan.spots),
        **_named(plan, "layers", "depths_mm", "depth_from", "status", "unchecked"),
        "blocked": {structure: _positions(spots) for structure, spots in plan.blocked.items()},
        **_named(plan, "blocked_count", "behind_mm", "proposed_tilt"),
        **_named(plan, "coverage", "treated_share", "treated_ml", "treated_mm2", "share_of_fibroid"),
        **_named(plan, "near_edge_depth_mm", "protocol"),
    }
